#include "sample.h"

double mix(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, bool h, float i, double j,
           int8_t k, uint16_t l, double m, double n, double o, double p, double q, double r, float s) {
  double all[] = {a, b, c, d, e, f, (double)g, h, i, j, k, l, m, n, o, p, q, r, s}, sum = 0;
  for (int at = 0; at < 19; at++) sum += all[at] * (at + 1);
  return sum;
}

int8_t narrow(int64_t x) { return (int8_t)x; }
bool is_even(int64_t x) { return x % 2 == 0; }
float halve(float x) { return x / 2; }

int64_t total(const int64_t *xs, size_t n) {
  int64_t sum = 0;
  while (n > 0) sum += xs[--n];
  return sum;
}

void step(int64_t *to, int64_t *from, size_t n, direction d) {
  for (size_t i = 0; i < n; i++) to[i] = from[i] + d;
}

int64_t tickets;
int64_t ticket(void) { return __atomic_add_fetch(&tickets, 1, __ATOMIC_RELAXED); }
void rewind_tickets(void) { tickets = 0; }
int64_t counted(int64_t x) { return ticket(), x; }
double trace(const double m[2][2], const double _Complex *z) { return m[0][0] + m[1][1] + ((const double *)z)[1]; }

double norm(struct point p) { return p.x * p.x + p.y * p.y; }
struct point origin(void) { return (struct point){0, 0}; }
