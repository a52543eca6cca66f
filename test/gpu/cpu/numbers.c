// The conversions and approximate functions that the test programs use, by the names that
// translate.py gives to their intrinsics and assembly. The approximate ones are exact here.
#include <math.h>
#include <stdint.h>
#include <string.h>

float cpu_nvvm_fabs_f32(float x) { return fabsf(x); }
float cpu_nvvm_ex2_approx_f32(float x) { return exp2f(x); }
float cpu_nvvm_rsqrt_approx_f(float x) { return 1 / sqrtf(x); }

float cpu_cvt_f32_f16(uint16_t bits) {
  _Float16 half;
  memcpy(&half, &bits, sizeof half);
  return (float)half;
}

uint16_t cpu_cvt_rn_f16_f32(float value) {
  _Float16 half = (_Float16)value;
  uint16_t bits;
  memcpy(&bits, &half, sizeof bits);
  return bits;
}

float cpu_cvt_f32_bf16(uint16_t bits) {
  uint32_t wide = (uint32_t)bits << 16;
  float value;
  memcpy(&value, &wide, sizeof value);
  return value;
}

uint16_t cpu_cvt_rn_bf16_f32(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return isnan(value) ? 0x7fff : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
