// The tables that describe an exported function. The execution graph has the form and the names
// that it has in Kiln's package engine.

#define KILN_LIST(T) struct { const T *at; int n; }
#define KILN_EACH(x, list) for (__typeof__(*(list).at) *x = (list).at; x && x < (list).at + (list).n; x++)

typedef void (*kiln_kernel)(context *c, i64 lo, i64 hi);

// Where a scalar is kept among the 64-bit slots of a frame, or a slice, which takes two.
typedef struct {
  int slot;
  bool is_slice;
  int64_t elem_size;
} kiln_value;

typedef KILN_LIST(int) kiln_slots;
typedef KILN_LIST(kiln_value) kiln_values;

typedef struct {
  double coefficient;
  kiln_slots factors;
} kiln_term;

// An estimate of one iteration, in additions.
typedef struct {
  KILN_LIST(kiln_term) terms;
  bool irregular;
} kiln_work;

// Output whose length is known before the loop runs.
typedef struct {
  kiln_slots factors;
  kiln_values columns;
  int count, site;
} kiln_array;

// Output that each chunk gathers on its own, to be joined in order.
typedef struct {
  kiln_values columns;
  kiln_slots parts;
  int count, part_length, site;
} kiln_list;

// Inner loops that run offsets[i+1] - offsets[i] times in iteration i. There are none if per_entry is 0.
typedef struct {
  kiln_value offsets;
  int64_t per_entry;
  kiln_work rest;
} kiln_rows;

typedef struct {
  int align, words;
  kiln_rows rows;
  KILN_LIST(kiln_array) arrays;
  KILN_LIST(kiln_list) lists;
  kiln_values partial, merged;
  kiln_kernel merge;
} kiln_loop;

// A kernel, or control flow around further graphs.
typedef struct kiln_step {
  enum { KILN_KERNEL, KILN_IF, KILN_FOR, KILN_WHILE } control;
  kiln_values outputs;
  kiln_work work;
  int operand;

  kiln_kernel kernel;
  bool heavy;
  const kiln_loop *loop;

  KILN_LIST(struct kiln_graph) graphs;
  kiln_values start;
  int index;
  const struct kiln_step *whole;
} kiln_step;

typedef struct {
  KILN_LIST(kiln_step) steps;
  kiln_slots release;
} kiln_wave;

typedef struct kiln_graph {
  KILN_LIST(kiln_wave) waves;
  kiln_values results;
  kiln_slots release;
} kiln_graph;

// A directive of Go's package fmt, and the type of its operand.
typedef struct {
  enum { KILN_NOTHING, KILN_BOOL, KILN_SIGNED, KILN_UNSIGNED, KILN_FLOAT, KILN_STRING } type;
  int bits;
  char verb;
  bool plus, minus, sharp, space, zero;
  int width, precision; // the second is -1 if there is none
} kiln_format;

// A place where a kernel, or the engine on its behalf, needs help.
typedef struct {
  enum { KILN_FAIL, KILN_GROW, KILN_PRINT, KILN_PRINT_LAST } request;
  const char *file;
  int line, trap;
  lib_string text; // the message of the trap, with %d for each detail and %% for %; or what to print first
  int64_t elem_size;
  kiln_format format;
} kiln_site;

// A part of an argument or a result. In an element of a result, its slot has a column of such
// parts, or for slices, of offsets into the inner columns.
typedef struct kiln_leaf {
  enum {
    KILN_SCALAR,
    KILN_TEXT,      // the address of a string, whose length is the next leaf
    KILN_SLICE,     // in a result, the slot has its length
    KILN_LONG_ARRAY // the slot has its address
  } form;
  int64_t offset, size; // for a slice, the size is that of an element
  int slot;
  KILN_LIST(struct kiln_leaf) inner;
} kiln_leaf;

// An argument or a result.
typedef struct {
  const char *name;
  int64_t size;
  bool written, shared;
  KILN_LIST(kiln_leaf) leaves;
} kiln_operand;

// One of the forms in which a function is compiled.
typedef struct {
  KILN_LIST(kiln_operand) params, results;
  KILN_LIST(uint64_t) frame;
  KILN_LIST(kiln_site) sites;
  kiln_graph root;
  int buffers, result_site;
  int64_t stack;
} kiln_variant;

// The variants by whether they use AVX2, and whether arguments may overlap.
typedef const kiln_variant *const kiln_function[2][2];

// KILN_LABEL makes a declaration stand for a function of another library.
#define KILN_QUOTE(text) #text
#define KILN_LABEL(prefix, symbol) __asm__(KILN_QUOTE(prefix) symbol)
