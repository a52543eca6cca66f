// The common OpenMP routines, so that host code which names them can be parsed where Clang's own
// <omp.h> is not installed. `smem check` searches this folder last.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  void *state;
} omp_lock_t;

void omp_set_num_threads(int count);
void omp_set_dynamic(int enabled);
void omp_set_nested(int enabled);
void omp_set_max_active_levels(int levels);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_thread_num(void);
int omp_get_num_procs(void);
int omp_in_parallel(void);
double omp_get_wtime(void);
double omp_get_wtick(void);
void omp_init_lock(omp_lock_t *lock);
void omp_destroy_lock(omp_lock_t *lock);
void omp_set_lock(omp_lock_t *lock);
void omp_unset_lock(omp_lock_t *lock);
int omp_test_lock(omp_lock_t *lock);

#ifdef __cplusplus
}
#endif
