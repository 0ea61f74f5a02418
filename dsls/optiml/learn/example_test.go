package learn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
)

func Example() {
	ctx := context.Background()
	samples := learn.Matrix{Rows: 4, Cols: 2, Data: []float64{0, 0, 1, 0, 8, 9, 9, 9}}
	model, err := learn.KNN{K: 1}.Fit(ctx, samples, []int{0, 0, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	classes, err := model.Predict(ctx, learn.Matrix{Rows: 2, Cols: 2, Data: []float64{7, 7, 2, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(classes)
	// Output: [1 0]
}
