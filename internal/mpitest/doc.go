// Package mpitest holds the tests that run under the real launchers of MPICH and Open MPI.
package mpitest
