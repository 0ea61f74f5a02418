package runtime

import "github.com/kiln-dsl/kiln/codegen"

// drainName is the function in each library of kernels that serves as their [engine.Drain].
const drainName = "drain"

// drainSource defines it, to follow a target's kernels for the CPU. Its way of taking a chunk is that of [pool.Span].
func drainSource(target codegen.Target) string {
	if target == codegen.LLVM {
		return drainLLVM
	}
	return drainC
}

const drainC = `
i64 drain(context *c, void (*kernel)(context *, i64, i64), u64 *span, i64 from_end, i64 *starts, i64 words) {
  ptr partials = c->partial;
  for (i64 taken = 0;;) {
    u64 seen = __atomic_load_n(span, __ATOMIC_RELAXED), first = (u32)seen, end = seen >> 32;
    if (first == end || *c->stop) return taken;
    if (!__sync_bool_compare_and_swap(span, seen, from_end ? seen - (1ULL << 32) : seen + 1)) continue;
    u64 chunk = from_end ? end - 1 : first;
    c->partial = partials + chunk * words * 8;
    kernel(c, starts[chunk], starts[chunk + 1]);
    taken++;
  }
}
`

const drainLLVM = `
define i64 @drain(ptr %c, ptr %kernel, ptr %span, i64 %from_end, ptr %starts, i64 %words) #0 {
entry:
  %partial.at = getelementptr %context, ptr %c, i32 0, i32 1
  %partials = load ptr, ptr %partial.at
  %stop.at = getelementptr %context, ptr %c, i32 0, i32 4
  %stop = load ptr, ptr %stop.at
  %back = icmp ne i64 %from_end, 0
  %step = select i1 %back, i64 -4294967296, i64 1
  br label %look
look:
  %taken = phi i64 [0, %entry], [%taken, %take], [%more, %run]
  %seen = load atomic i64, ptr %span monotonic, align 8
  %first = and i64 %seen, 4294967295
  %end = lshr i64 %seen, 32
  %empty = icmp eq i64 %first, %end
  %word = load volatile i32, ptr %stop
  %stopped = icmp ne i32 %word, 0
  %over = or i1 %empty, %stopped
  br i1 %over, label %leave, label %take
take:
  %rest = add i64 %seen, %step
  %swap = cmpxchg ptr %span, i64 %seen, i64 %rest seq_cst monotonic
  %won = extractvalue { i64, i1 } %swap, 1
  br i1 %won, label %run, label %look
run:
  %last = sub i64 %end, 1
  %chunk = select i1 %back, i64 %last, i64 %first
  %offset = mul i64 %chunk, %words
  %partial = getelementptr i64, ptr %partials, i64 %offset
  store ptr %partial, ptr %partial.at
  %lo.at = getelementptr i64, ptr %starts, i64 %chunk
  %hi.at = getelementptr i64, ptr %lo.at, i64 1
  %lo = load i64, ptr %lo.at
  %hi = load i64, ptr %hi.at
  call void %kernel(ptr %c, i64 %lo, i64 %hi)
  %more = add i64 %taken, 1
  br label %look
leave:
  ret i64 %taken
}
`
