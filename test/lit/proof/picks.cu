// A variable that a loop keeps or sets, as data decides, lies between its first value and its picks.
// RUN: %twins %s

KERNEL(swap_with_greatest, 3, 64) {
  __shared__ int s[64][64];
  if (m < 1 || m > 64 - (fault == 2)) return;
  if (n < 0 || n >= m) return;
  int best = fault == 1 ? m : n, most = io[n];
  for (int row = n + 1; row < m + (fault == 3); row++)
    if (io[row] > most) {
      most = io[row];
      best = row;
    }
  int *cells = &s[0][0];
  cells[TID * m + best + (fault == 2)] = 1;
  cells[TID * m] = 2;
}

KERNEL(last_match_downwards, 1, 64) {
  __shared__ int s[64 * 64];
  if (m < 1 || m > 64) return;
  int found = m - 1;
  for (int at = m - 1; at >= -fault; at--)
    if (io[at + 1] & 1) found = at;
  s[1 + TID * m + found] = 1;
  s[TID * m + m] = 2;
}

KERNEL(none_found, 1, 64) {
  __shared__ int s[65 * 64];
  if (m < 1 || m > 64) return;
  int found = -1;
  for (int at = 0; at < m; at++)
    if (io[at] == 1) found = at;
  if (found >= 0 || fault) s[1 + TID * m + found] = 1;
  s[TID * m + m] = 2;
}
