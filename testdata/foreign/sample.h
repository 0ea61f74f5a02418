// Functions for the tests of ops.Foreign.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { UP = 1, DOWN = -1 } direction;
struct point { double x, y; };

// More arguments than there are registers, of every kind.
double mix(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, bool h, float i, double j,
           int8_t k, uint16_t l, double m, double n, double o, double p, double q, double r, float s);
int8_t narrow(int64_t x);
bool is_even(int64_t x);
float halve(float x);
int64_t total(const int64_t *xs, size_t n);
void step(int64_t *to, int64_t *from, size_t n, direction d);
int64_t ticket(void);
void rewind_tickets(); // as many headers have it
int64_t counted(int64_t x);
double trace(const double m[2][2], const double _Complex *z);

double norm(struct point p);
struct point origin(void);
extern int64_t tickets;
