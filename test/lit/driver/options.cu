// RUN: %smem -fsyntax-only %s -fplugin-arg-smem-audit -fplugin-arg-smem-strict \
// RUN:   -fplugin-arg-smem-banks -fplugin-arg-smem-remarks -fplugin-arg-smem-checks=off \
// RUN:   -fplugin-arg-smem-checks=error -fplugin-arg-smem-allow=smem-race,same-value 2>&1 | count 0

// RUN: not %smem -fsyntax-only %s -fplugin-arg-smem-audt -fplugin-arg-smem-audit=1 \
// RUN:   -fplugin-arg-smem-checks=maybe -fplugin-arg-smem-allow -fplugin-arg-smem-allow=race,rase \
// RUN:   -fplugin-arg-smem-allow=race, -fplugin-arg-smem-report= 2>&1 | FileCheck %s
// CHECK:      error: smem: unknown option 'audt'; the options are audit,
// CHECK-NEXT: error: smem: unknown option 'audit=1'
// CHECK-NEXT: error: smem: 'checks=' takes on, off or error, not 'maybe'
// CHECK-NEXT: error: smem: 'allow=' needs a list of tags
// CHECK-NEXT: error: smem: unknown tag 'rase' in 'allow='; the tags are attribute, deref-mut,
// CHECK-NEXT: error: smem: unknown tag '' in 'allow='
// CHECK-NEXT: error: smem: 'report=' needs a path

// RUN: not %smem -fsyntax-only %s -fplugin-arg-smem-gpus=89,90 -fplugin-arg-smem-gpus=sm_90 \
// RUN:   -fplugin-arg-smem-gpus=89, 2>&1 | FileCheck %s --check-prefix=GPUS
// GPUS:      error: smem: 'gpus=' takes {{.*}}, not 'sm_90'
// GPUS-NEXT: error: smem: 'gpus=' takes {{.*}}, not '89,'

// RUN: not %smem -fsyntax-only %s -fplugin-arg-smem-report=%s/report.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REPORT
// REPORT: error: smem: cannot write the report '{{.*}}report.json':

#if __SMEM_PLUGIN__ != 1
#error the macro is missing
#endif
