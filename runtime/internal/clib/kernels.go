package clib

import (
	"regexp"
	"strconv"
	"strings"
)

// Kernels are printed as a translation unit of their own, for one machine and one set of flags.
// This file makes them fit to share a unit with others.

var (
	scalarType  = regexp.MustCompile(`(?m)^(typedef [\w *]+);$`)
	declaration = regexp.MustCompile(`(?m)^(?:helper \w+|typedef \w+|(?:static .* )?void) (\w+)`)
	token       = regexp.MustCompile(`//.*|\w+`)
	avx2Feature = regexp.MustCompile(`defined\(__(SSE4_1|AVX|AVX2|FMA)__\)|__has_builtin\(__builtin_ia32_movmsk\w+\)`)
	stackArray  = regexp.MustCompile(`(?m)^ *\w+?(x\d+)? \w+_room\[(\d+)\]`)
)

// aliasing returns the preamble with types through which any memory may be read, since clang has no pragma for that.
func aliasing(preamble string) string {
	return scalarType.ReplaceAllString(strings.TrimSpace(strings.TrimPrefix(preamble, generated)), "$1 KILN_MAY_ALIAS;") + "\n"
}

// kernelsInC returns the kernels of a variant with a prefix on their names, and a bound on the stack of any one.
func (l *library) kernelsInC(v Variant, prefix string) (text string, stack int) {
	kernels := strings.TrimPrefix(v.Source, l.Preamble)
	if text = isolate(kernels, prefix); v.AVX2 {
		text = forAVX2(text)
	}
	return text, frameBytes(kernels)
}

// isolate makes all that the kernels declare static, and gives it a prefix.
func isolate(kernels, prefix string) string {
	declared := map[string]bool{}
	for _, m := range declaration.FindAllStringSubmatch(kernels, -1) {
		declared[m[1]] = true
	}
	kernels = token.ReplaceAllStringFunc(kernels, func(word string) string {
		if declared[word] {
			return prefix + word
		}
		return word
	})
	return strings.ReplaceAll(kernels, "\nvoid ", "\nstatic void ")
}

// forAVX2 has the kernels compiled for AVX2 whatever the flags. Clang goes by the flags alone in
// defining macros, and lately also in admitting to built-ins.
func forAVX2(kernels string) string {
	return "KILN_BEGIN_AVX2\n" + avx2Feature.ReplaceAllString(kernels, "1") + "KILN_END_AVX2\n"
}

// frameBytes bounds the stack of any one of the kernels: their arrays, and a vector for every few bytes of text.
func frameBytes(kernels string) int {
	most := 0
	for kernel := range strings.SplitSeq(kernels, "\nvoid ") {
		bytes := 2 * len(kernel)
		for _, m := range stackArray.FindAllStringSubmatch(kernel, -1) {
			lanes, _ := strconv.Atoi(strings.TrimPrefix(m[1], "x")) // 0 for scalars
			count, _ := strconv.Atoi(m[2])
			bytes += 8 * max(lanes, 1) * count
		}
		most = max(most, bytes)
	}
	return most
}
