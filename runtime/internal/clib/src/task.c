// One run of a kernel. A loop is cut exactly as Kiln's package engine cuts it: by the program and
// its data, never by threads or timing. So results have the same bits there and here.

enum {
  KILN_CHUNK_WORK = 1 << 16, // additions; less would not repay waking a worker
  KILN_MAX_CHUNKS = 256,
  KILN_MAX_ARRAY_CHUNKS = 128 // if each chunk leaves arrays behind
};

typedef struct {
  kiln_frame *frame;
  const kiln_step *step;
  int chunks;
  int64_t *starts; // of the chunks of a loop, and then its end
  uint64_t *partials;
} kiln_task;

// Multiplies some slots, and saturates. A negative factor counts as zero: it is a length that is about to fail its check.
static int64_t kiln_product(kiln_frame *f, kiln_slots factors) {
  int64_t product = 1;
  KILN_EACH(slot, factors) {
    int64_t factor = (int64_t)f->slots[*slot];
    if (factor <= 0) return 0;
    if (__builtin_mul_overflow(product, factor, &product)) product = INT64_MAX;
  }
  return product;
}

static double kiln_estimate(kiln_frame *f, const kiln_work *work) {
  double additions = 0;
  KILN_EACH(term, work->terms) additions += term->coefficient * (double)kiln_product(f, term->factors);
  return work->irregular && additions < KILN_CHUNK_WORK ? KILN_CHUNK_WORK : additions;
}

static int64_t kiln_ceil_div(int64_t a, int64_t b) { return (a - 1) / b + 1; }

static int64_t kiln_offset(const kiln_task *t, const kiln_rows *rows, int64_t i) {
  const void *offsets = (const void *)t->frame->slots[rows->offsets.slot];
  return rows->offsets.elem_size == 4 ? ((const int32_t *)offsets)[i] : ((const int64_t *)offsets)[i];
}

// Returns the work of the rows before one.
static int64_t kiln_work_before(const kiln_task *t, const kiln_rows *rows, int64_t per_row, int64_t row) {
  return row * per_row + (kiln_offset(t, rows, row) - kiln_offset(t, rows, 0)) * rows->per_entry;
}

// Gives the chunks equal work. The kernel has yet to check the offsets, so they may be anything.
static bool kiln_cut_rows(kiln_task *t, const kiln_rows *rows, int64_t size, int64_t align, int most) {
  double regular = kiln_estimate(t->frame, &(kiln_work){.terms = rows->rest.terms});
  int64_t per_row = regular < KILN_CHUNK_WORK ? (int64_t)regular : KILN_CHUNK_WORK, total = kiln_work_before(t, rows, per_row, size);
  double rest = kiln_estimate(t->frame, &rows->rest) * (double)size, worth = ((double)total > rest ? (double)total : rest) / KILN_CHUNK_WORK;
  int64_t chunks = worth < most ? (int64_t)worth : most;
  for (int64_t k = 1; k < chunks; k++) {
    int64_t lo = 0, hi = size, next = t->starts[t->chunks - 1] + align;
    while (lo < hi) {
      int64_t mid = lo + (hi - lo) / 2;
      if (kiln_work_before(t, rows, per_row, mid + 1) <= total / chunks * k) lo = mid + 1;
      else hi = mid;
    }
    int64_t start = lo / align * align > next ? lo / align * align : next;
    if (start < size && start <= lo + align) t->starts[t->chunks++] = start;
  }
  return worth >= 1;
}

// Adds the starts of the chunks after the first, and reports whether each is worth a thread.
static bool kiln_cut(kiln_task *t, const kiln_loop *loop, int64_t size) {
  int most = KILN_MAX_CHUNKS;
  KILN_EACH(v, loop->partial) {
    if (loop->merge && v->is_slice) most = KILN_MAX_ARRAY_CHUNKS;
  }
  int64_t align = size < loop->align ? 1 : loop->align;
  if (loop->rows.per_entry > 0 && size > 0 && (int64_t)t->frame->slots[loop->rows.offsets.slot + 1] > size) {
    return kiln_cut_rows(t, &loop->rows, size, align, most);
  }
  double chunks = kiln_estimate(t->frame, &t->step->work) * (double)size / KILN_CHUNK_WORK;
  if (chunks >= 2) {
    int64_t length = kiln_ceil_div(kiln_ceil_div(size, chunks < most ? (int64_t)chunks : most), align) * align;
    for (; t->chunks < kiln_ceil_div(size, length); t->chunks++) t->starts[t->chunks] = t->chunks * length;
  }
  return chunks >= 1;
}

// Allocates what is known beforehand, and reports whether each chunk is worth a thread.
static bool kiln_prepare(kiln_task *t, kiln_frame *f, const kiln_step *step) {
  *t = (kiln_task){.frame = f, .step = step, .chunks = 1};
  const kiln_loop *loop = step->loop;
  if (!loop) return step->heavy;
  int64_t size = (int64_t)f->slots[step->operand], starts[KILN_MAX_CHUNKS + 1];
  t->starts = starts, starts[0] = 0;
  bool heavy = kiln_cut(t, loop, size);
  starts[t->chunks] = size;
  size_t words = (size_t)t->chunks * (size_t)loop->words + 1, bounds = (size_t)t->chunks + 1;
  t->partials = kiln_needed(f, calloc(words + bounds, sizeof(uint64_t)));
  t->starts = t->partials ? memcpy(t->partials + words, starts, bounds * sizeof *starts) : NULL;
  KILN_EACH(array, loop->arrays) {
    int64_t n = kiln_product(f, array->factors);
    f->slots[array->count] = (uint64_t)n;
    KILN_EACH(column, array->columns) kiln_new_array(f, column, n, array->site);
  }
  return heavy;
}

static uint64_t *kiln_partial(const kiln_task *t, int chunk) { return t->partials + (int64_t)chunk * t->step->loop->words; }

static void kiln_run_chunk(const kiln_task *t, int chunk, int worker) {
  const kiln_step *step = t->step;
  kiln_worker *w = kiln_get_worker(t->frame, worker);
  if (w && step->loop) {
    w->context.partial = (ptr)kiln_partial(t, chunk);
    kiln_run_kernel(w, step->kernel, t->starts[chunk], t->starts[chunk + 1], kiln_partial(t, chunk), step->loop->partial);
  } else if (w) {
    kiln_run_kernel(w, step->kernel, 0, 0, t->frame->slots, step->outputs);
  }
}

// A job that copies each chunk's part of a list to its place in the whole.
typedef struct {
  kiln_job job;
  const kiln_task *task;
  const kiln_list *list;
  int64_t starts[KILN_MAX_CHUNKS + 1];
} kiln_joining;

static int kiln_joining_chunks(const kiln_job *job, int task) { return ((const kiln_joining *)job)->task[task].chunks; }

static void kiln_joining_run(const kiln_job *job, int task, int chunk, int worker) {
  (void)task, (void)worker;
  const kiln_joining *j = (const kiln_joining *)job;
  int64_t start = j->starts[chunk], rows = j->starts[chunk + 1] - start;
  for (int i = 0; i < j->list->columns.n && rows > 0; i++) {
    const kiln_value *column = &j->list->columns.at[i];
    char *whole = (char *)j->task->frame->slots[column->slot], *part = (char *)kiln_partial(j->task, chunk)[j->list->parts.at[i]];
    kiln_copy(whole + start * column->elem_size, part, rows * column->elem_size);
  }
}

static void kiln_join(const kiln_task *t, const kiln_list *list) {
  kiln_frame *f = t->frame;
  if (t->chunks == 1) {
    f->slots[list->count] = t->partials[list->part_length];
    for (int i = 0; i < list->columns.n; i++) kiln_copy(&f->slots[list->columns.at[i].slot], &t->partials[list->parts.at[i]], 16);
    return;
  }
  kiln_joining j = {.job = {.tasks = 1, .chunks = kiln_joining_chunks, .run = kiln_joining_run}, .task = t, .list = list};
  for (int chunk = 0; chunk < t->chunks; chunk++) j.starts[chunk + 1] = j.starts[chunk] + (int64_t)kiln_partial(t, chunk)[list->part_length];
  int64_t total = j.starts[t->chunks];
  f->slots[list->count] = (uint64_t)total;
  KILN_EACH(column, list->columns) kiln_new_array(f, column, total, list->site);
  if (kiln_running(f)) kiln_run_job(&j.job, total >= KILN_CHUNK_WORK ? f->options.threads : 1);
}

// Puts together what the chunks left.
static void kiln_finish(const kiln_task *t) {
  const kiln_loop *loop = t->step->loop;
  kiln_worker *w = loop ? kiln_get_worker(t->frame, 0) : NULL;
  if (!w) return;
  if (loop->merge) {
    w->context.partial = (ptr)t->partials;
    kiln_run_kernel(w, loop->merge, 0, t->chunks, t->frame->slots, loop->merged);
  }
  KILN_EACH(list, loop->lists) kiln_join(t, list);
}
