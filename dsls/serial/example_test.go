package serial_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln-dsl/kiln/dsls/serial"
)

func Example() {
	type trade struct {
		Symbol string
		Price  float64
	}
	ctx := context.Background()
	codec, err := serial.New[trade](ctx)
	if err != nil {
		log.Fatal(err)
	}
	data, err := codec.Encode(ctx, nil, []trade{{"ABC", 9.5}, {"XY", 120}})
	if err != nil {
		log.Fatal(err)
	}
	trades, err := codec.Decode(ctx, nil, data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trades)
	// Output: [{ABC 9.5} {XY 120}]
}
