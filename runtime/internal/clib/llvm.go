package clib

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kernels in LLVM IR are printed as a module for each variant. This file gathers those for one kind of processor into one.

var (
	declareLine = regexp.MustCompile(`(?m)^declare .*\n`)
	definition  = regexp.MustCompile(`(?m)^define [^@]*(@\w+)`)
	global      = regexp.MustCompile(`;.*|@[\w.]+`)
	alloca      = regexp.MustCompile(`alloca \[(\d+) x i8\]`)
)

const kernelStart = "\ndefine void "

// A module is the LLVM IR of some variants.
type module struct {
	declarations map[string]bool // their lines
	definitions  strings.Builder
}

// kernelsInLLVM is like kernelsInC, but adds the kernels to a module, and returns only their prototypes.
func (l *library) kernelsInLLVM(v Variant, prefix string) (prototypes string, stack int) {
	m, kernels := &l.portable, strings.TrimPrefix(v.Source, l.LLVMPreamble)
	if v.AVX2 {
		m = &l.avx2
	}
	m.add(kernels, prefix)
	for _, name := range v.Plan.Kernels {
		prototypes += fmt.Sprintf("__attribute__((visibility(\"hidden\"))) void %s%s(context *, i64, i64);\n", prefix, name)
	}
	for kernel := range strings.SplitSeq(kernels, kernelStart) {
		bytes := len(kernel) // as frameBytes does, for a text that is twice as long
		for _, match := range alloca.FindAllStringSubmatch(kernel, -1) {
			room, _ := strconv.Atoi(match[1]) // it is digits
			bytes += room
		}
		stack = max(stack, bytes)
	}
	return prototypes, stack
}

// add gives a prefix to all that the kernels define, and hides it from other libraries.
func (m *module) add(kernels, prefix string) {
	if m.declarations == nil {
		m.declarations = map[string]bool{}
	}
	for _, line := range declareLine.FindAllString(kernels, -1) {
		m.declarations[line] = true
	}
	defined := map[string]bool{}
	for _, match := range definition.FindAllStringSubmatch(kernels, -1) {
		defined[match[1]] = true
	}
	kernels = global.ReplaceAllStringFunc(declareLine.ReplaceAllString(kernels, ""), func(word string) string {
		if defined[word] {
			return "@" + prefix + word[1:]
		}
		return word
	})
	m.definitions.WriteString(strings.ReplaceAll(kernels, kernelStart, "\ndefine hidden void "))
}

func (m *module) text(preamble string) []byte {
	return []byte(preamble + strings.Join(slices.Sorted(maps.Keys(m.declarations)), "") + m.definitions.String())
}

// moduleForAVX2 changes a preamble so that the kernels are compiled for AVX2 whatever the flags.
func moduleForAVX2(preamble string) string {
	const attributes = "attributes #0 = {"
	return strings.Replace(preamble, attributes, attributes+` "target-features"="+avx2,+fma,+bmi,+bmi2,+popcnt"`, 1)
}
