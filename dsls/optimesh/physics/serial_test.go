package physics

import (
	"math"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optimesh"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// These are the apps in plain Go, on one thread. They start from the same coefficients, hold them on huge
// pages, and allocate nothing in a step. Each returns its step, which returns the first column.
type serial func() []float64

func onHugePages[T float64 | int32](xs []T) []T { return append(kiln.Make[T](len(xs))[:0], xs...) }

func endsOf(a optimesh.Adjacency) (first, second []int32) {
	first, second = kiln.Make[int32](a.Len()), kiln.Make[int32](a.Len())
	for i := range first {
		first[i], second[i] = a.Of(i)[0], a.Of(i)[len(a.Of(i))-1]
	}
	return first, second
}

// serialHeat visits each link once.
func serialHeat(h Heat, m *optimesh.Mesh) serial {
	c, initial, _ := h.discretise(m)
	tails, heads := endsOf(m.Adjacent(optimesh.Links, optimesh.Vertices))
	temperature, gain := onHugePages(initial), kiln.Make[float64](len(initial))
	conductance, response := onHugePages(c.conductance), onHugePages(c.response)
	return func() []float64 {
		conduct(gain, temperature, conductance, tails, heads)
		settle(temperature, gain, response, c.timeStep)
		return temperature
	}
}

func conduct(gain, temperature, conductance []float64, tails, heads []int32) {
	gain, tails, heads = gain[:len(temperature)], tails[:len(conductance)], heads[:len(conductance)]
	for l, k := range conductance {
		a, b := tails[l], heads[l]
		flow := k * (temperature[a] - temperature[b])
		gain[a] -= flow
		gain[b] += flow
	}
}

func settle(values, gain, response []float64, dt float64) {
	gain, response = gain[:len(values)], response[:len(values)]
	for i := range values {
		values[i] += dt * response[i] * gain[i]
		gain[i] = 0
	}
}

// serialConvection visits each face once, and knows its upwind cell beforehand. It has walls only.
func serialConvection(c Convection, m *optimesh.Mesh) serial {
	t := testkit.Must(c.discretise(m))
	from, to := endsOf(m.Adjacent(optimesh.Faces, optimesh.Cells))
	concentration := onHugePages(testkit.Must(c.Initial.sample("", m, optimesh.Cells)))
	flow, response, gain := onHugePages(t.flow), onHugePages(t.response), kiln.Make[float64](len(concentration))
	for f := range flow {
		if flow[f] < 0 {
			flow[f], from[f], to[f] = -flow[f], to[f], from[f]
		}
	}
	return func() []float64 {
		carry(gain, concentration, flow, from, to)
		settle(concentration, gain, response, t.timeStep)
		return concentration
	}
}

func carry(gain, concentration, flow []float64, from, to []int32) {
	gain, from, to = gain[:len(concentration)], from[:len(flow)], to[:len(flow)]
	for f, q := range flow {
		flux := q * concentration[from[f]]
		gain[from[f]] -= flux
		gain[to[f]] += flux
	}
}

// larger is faster than max, which looks for NaN and -0.
func larger(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

type plainWater struct {
	basin
	inside, outside               []int32
	nx, ny, length                []float64
	depth, u, v, volume, dpx, dpy []float64
}

// serialWater visits each face once. It has walls only.
func serialWater(w Water, m *optimesh.Mesh) serial {
	p := plainWater{basin: testkit.Must(w.discretise(m)), length: onHugePages(m.Measures(optimesh.Faces))}
	initial := testkit.Must(w.initial(m, p.bed))
	p.bed, p.response, p.fineness = onHugePages(p.bed), onHugePages(p.response), onHugePages(p.fineness)
	p.depth, p.u, p.v = onHugePages(initial[0]), onHugePages(initial[1]), onHugePages(initial[2])
	p.volume, p.dpx, p.dpy = kiln.Make[float64](len(p.bed)), kiln.Make[float64](len(p.bed)), kiln.Make[float64](len(p.bed))
	p.inside, p.outside = endsOf(m.Adjacent(optimesh.Faces, optimesh.Cells))
	p.nx, p.ny = kiln.Make[float64](len(p.length)), kiln.Make[float64](len(p.length))
	for f, n := range m.Normals() {
		p.nx[f], p.ny[f] = n[0], n[1]
	}
	dt := p.update(0)
	return func() []float64 {
		p.exchange()
		dt = p.update(dt)
		return p.depth
	}
}

func (p *plainWater) exchange() {
	n, faces, g := len(p.depth), len(p.length), p.gravity
	depth, u, v, bed, volume, dpx, dpy := p.depth, p.u[:n], p.v[:n], p.bed[:n], p.volume[:n], p.dpx[:n], p.dpy[:n]
	inside, outside, xs, ys := p.inside[:faces], p.outside[:faces], p.nx[:faces], p.ny[:faces]
	for f, length := range p.length {
		a, b, nx, ny, half := inside[f], outside[f], xs[f], ys[f], length/2
		sill := larger(bed[a], bed[b])
		ha, hb := larger(depth[a]-(sill-bed[a]), 0), larger(depth[b]-(sill-bed[b]), 0)
		ua, va, ub, vb := u[a], v[a], u[b], v[b]
		sa, sb := ua*nx+va*ny, ub*nx+vb*ny
		if a == b {
			ub, vb, sb = ua-2*sa*nx, va-2*sa*ny, -sa
		}
		fastest := larger(math.Abs(sa)+math.Sqrt(g*ha), math.Abs(sb)+math.Sqrt(g*hb))
		leaving, entering := half*ha*(fastest+sa), half*hb*(fastest-sb)
		cx, cy, pressure := leaving*ua-entering*ub, leaving*va-entering*vb, half*(g/2)*(hb*hb-ha*ha)
		volume[a] -= leaving - entering
		dpx[a] -= cx + pressure*nx
		dpy[a] -= cy + pressure*ny
		if a != b {
			volume[b] += leaving - entering
			dpx[b] += cx - pressure*nx
			dpy[b] += cy - pressure*ny
		}
	}
}

// update returns the next time step.
func (p *plainWater) update(dt float64) float64 {
	n, fastest := len(p.depth), 0.0
	depth, u, v, volume, dpx, dpy, response, fineness := p.depth, p.u[:n], p.v[:n], p.volume[:n], p.dpx[:n], p.dpy[:n], p.response[:n], p.fineness[:n]
	for c, old := range depth {
		rate, perDepth := dt*response[c], 0.0
		h := old + rate*volume[c]
		if h > dry {
			perDepth = 1 / h
		}
		x, y := perDepth*(old*u[c]+rate*dpx[c]), perDepth*(old*v[c]+rate*dpy[c])
		depth[c], u[c], v[c], volume[c], dpx[c], dpy[c] = h, x, y, 0, 0, 0
		fastest = larger(fastest, fineness[c]*(math.Sqrt(x*x+y*y)+math.Sqrt(p.gravity*h)))
	}
	return courant / fastest
}
