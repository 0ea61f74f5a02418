package profiler

const (
	reduceInstead = "If the order of combining does not matter, use Reduce or Sum."
	printLater    = "Return the values, and print them after the call."
	inline        = "A plain Go function is staged in line, which ops.Func prevents. Keep that for recursion."
	noInnerArrays = "If a pattern only feeds a reduction, it fuses, and nothing is allocated. NewStackArray suits a small array of fixed length."
)

// advice is what a user can do about each of the compiler's reasons, where there is something.
var advice = map[string]string{
	// Fusion
	"the second reads the first's output at other indices than its own":                "If the first is cheap, compute its elements where they are read.",
	"the first's output is used inside a branch or a sequential loop":                  "If it is used once, move the first loop to where it is used.",
	"the second uses positions in the first's output, which are unknown until it ends": "Filter last, or carry along what the positions are needed for.",
	"their lengths are not known to be equal":                                          "If they are equal, take both from one Len, or Zip the slices.",
	"one of them prints or writes the caller's buffer, which must stay in order":       "Return the values instead.",
	"one of them is a fold, which would keep the other to one thread":                  reduceInstead,

	// Vectors
	"too much of its work would still be done lane by lane": "Reading at consecutive indices from slices of numbers, rather than of structs, vectorises best. Integer division does not.",
	"it uses a slice that differs between iterations":       "Rows of one flat slice, from ops.Rows, vectorise where separate slices do not.",
	"it allocates in each iteration":                        noInnerArrays,
	"it makes an array in each iteration":                   noInnerArrays,
	"it calls a function":                                   inline,
	"it prints":                                             printLater,
	"vectors are turned off":                                "Leave out kiln.NoVectors.",

	// Threads and devices
	"the iterations of a For or a While run in order":   "If they do not depend on each other, use Tabulate, Map or Foreach, and Reduce for a total.",
	"its steps run in order":                            "Only patterns such as Map and Reduce go to a GPU.",
	"it folds in order":                                 reduceInstead,
	"it calls a Func":                                   inline,
	"it prints, or calls Go or C code that is not pure": printLater,
	"it reads a slice inside a slice of Go's, which stays in the host's memory": "Pass one flat slice, and cut it with ops.Rows.",
	"it reads a string or a long array, which stay in the host's memory":        "Pass numbers that stand for the strings.",
	"it reads a string, or reads or writes a word that may not be aligned":      "Pass slices of numbers rather than of bytes or strings.",
}
