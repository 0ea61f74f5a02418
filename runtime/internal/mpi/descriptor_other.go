//go:build !unix

package mpi

func keepFromChildren(string) {}
