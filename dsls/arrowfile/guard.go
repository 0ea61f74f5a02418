package arrowfile

import "fmt"

// try turns a panic, which is how arrow-go reports much damage, into an error.
func try[T any](f func() (T, error)) (_ T, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the data is damaged: %v", problem)
		}
	}()
	return f()
}
