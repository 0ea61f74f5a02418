package main

import (
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/dsls/optimesh/meshfile"
)

func meshCommands() []*cobra.Command {
	return []*cobra.Command{meshCommand(), heatCommand(), convectionCommand(), waterCommand()}
}

func meshCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mesh FILE", Short: "Describe a Gmsh, OBJ or OFF mesh, and list its named sets", Args: cobra.ExactArgs(1)}
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		m, err := meshfile.ReadFile(cmd.Context(), paths[0])
		if err != nil {
			return err
		}
		r := describeMesh(m)
		sets, err := setSizes(m)
		if err != nil {
			return err
		}
		if *asJSON {
			r.add("sets", sets)
		}
		if err := r.print(cmd.OutOrStdout(), *asJSON); err != nil || *asJSON {
			return err
		}
		return listing{[]string{"set", "vertices", "faces", "cells"}, len(sets), func(row, col int) string {
			s := sets[row]
			return [...]string{s.Name, strconv.Itoa(s.Vertices), strconv.Itoa(s.Faces), strconv.Itoa(s.Cells)}[col]
		}}.printAligned(cmd.OutOrStdout())
	}
	return cmd
}

func describeMesh(m *optimesh.Mesh) (r report) {
	r.add("dimension", m.Dimension())
	r.add("planar", m.Planar())
	r.add("vertices", m.Count(optimesh.Vertices))
	if unused := m.Count(optimesh.Vertices) - len(inUse(m, optimesh.Vertices)); unused > 0 {
		r.add("unused vertices", unused)
	}
	r.add("edges", m.Count(optimesh.Edges))
	r.add("faces", m.Count(optimesh.Faces))
	r.add("boundary faces", len(m.Boundary(optimesh.Faces)))
	r.add("cells", m.Count(optimesh.Cells))
	var counts [optimesh.Hexahedron + 1]int
	for _, shape := range m.Shapes() {
		counts[shape]++
	}
	for shape, name := range [...]string{optimesh.Triangle: "triangles", optimesh.Quadrilateral: "quadrilaterals", optimesh.Tetrahedron: "tetrahedra", optimesh.Hexahedron: "hexahedra"} {
		if counts[shape] > 0 {
			r.add(name, counts[shape])
		}
	}
	sizes, b := m.Measures(optimesh.Cells), boundsOf(m)
	r.add(map[int]string{2: "area", 3: "volume"}[m.Dimension()], floats.SumCompensated(sizes))
	r.add("smallest cell", slices.Min(sizes))
	r.add("largest cell", slices.Max(sizes))
	for axis, name := range "xyz" {
		r.add(string(name), []float64{b.low[axis], b.high[axis]})
	}
	return r
}

type setSize struct {
	Name     string `json:"name"`
	Vertices int    `json:"vertices"`
	Faces    int    `json:"faces"`
	Cells    int    `json:"cells"`
}

func setSizes(m *optimesh.Mesh) (sets []setSize, _ error) {
	names := m.SetNames()
	if !slices.Contains(names, "boundary") {
		names = append(names, "boundary")
	}
	for _, name := range names {
		s := setSize{Name: name}
		for kind, size := range map[optimesh.Kind]*int{optimesh.Vertices: &s.Vertices, optimesh.Faces: &s.Faces, optimesh.Cells: &s.Cells} {
			members, err := m.Set(name, kind)
			if err != nil {
				return nil, err
			}
			*size = len(members)
		}
		sets = append(sets, s)
	}
	return sets, nil
}

// inUse returns the cells, or the vertices that are their corners.
func inUse(m *optimesh.Mesh, kind optimesh.Kind) (used []int) {
	cells := m.Adjacent(optimesh.Vertices, optimesh.Cells)
	for i := range m.Count(kind) {
		if kind != optimesh.Vertices || len(cells.Of(i)) > 0 {
			used = append(used, i)
		}
	}
	return used
}

// bounds are the box around the cells of a mesh, from which the apps scale their defaults.
type bounds struct {
	low, high, centre optimesh.Vec3
	longest, thinnest int // axes
	length            float64
}

func boundsOf(m *optimesh.Mesh) bounds {
	b, used := bounds{thinnest: 2}, inUse(m, optimesh.Vertices)
	var extents optimesh.Vec3
	for axis := range extents {
		low, high := math.Inf(1), math.Inf(-1)
		for _, v := range used {
			low, high = min(low, m.Points()[v][axis]), max(high, m.Points()[v][axis])
		}
		b.low[axis], b.high[axis], b.centre[axis], extents[axis] = low, high, (low+high)/2, high-low
	}
	if axis := floats.MinIdx(extents[:]); extents[axis] < extents[2] {
		b.thinnest = axis
	}
	b.longest = floats.MaxIdx(extents[:])
	b.length = extents[b.longest]
	return b
}
