#include "smem/layout.h"

unsigned smem_block_limit(unsigned architecture) {
  switch (architecture) {
  case 30:
  case 32:
  case 35:
  case 37:
  case 50:
  case 52:
  case 53:
  case 60:
  case 61:
  case 62: return 48 * 1024;
  case 70:
  case 72: return 96 * 1024;
  case 75: return 64 * 1024;
  case 80:
  case 87: return 163 * 1024;
  case 86:
  case 88:
  case 89:
  case 120:
  case 121: return 99 * 1024;
  case 90:
  case 100:
  case 101:
  case 103:
  case 110: return 227 * 1024;
  default: return 0;
  }
}
