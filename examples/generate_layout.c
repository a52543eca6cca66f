// A code generator's use of the C API: it prints a kernel's declarations, an access and the total.
#include <smem/layout.h>

#include <stdio.h>
#include <stdlib.h>

static bool print(char *text) {
  bool printed = text && puts(text) >= 0;
  free(text);
  return printed;
}

int main(void) {
  smem_layout *layout = smem_layout_new(SMEM_LAYOUT_PLAIN);
  if (!layout) return 1;
  smem_error error = {SMEM_STATUS_OK, "cannot print"};
  smem_type tile;
  bool done = smem_layout_add_array(layout, "flags", "u8", 3, &error) &&
              smem_type_parse("SharedTile::<f32, 16, 8>", &tile, &error) &&
              smem_layout_add(layout, "tile", &tile, 0, &error) &&
              smem_layout_fits(layout, &error) && print(smem_layout_declarations(layout, &error)) &&
              print(smem_layout_access(layout, "tile", "threadIdx.x", "threadIdx.y", &error));
  if (done)
    printf("%llu bytes\n", (unsigned long long)smem_layout_bytes(layout));
  else
    (void)fprintf(stderr, "%s\n", error.message);
  smem_layout_free(layout);
  return !done;
}
