//go:build !unix

package mpi

func keepSocketFromChildren() {}

func sayHello() {}
