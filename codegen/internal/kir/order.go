package kir

// OnDemand adds what build adds, but puts each declaration just ahead of the first that uses it,
// within a run of declarations. C compilers keep much of the order that they are given, and
// this one has the fewest values alive at once.
func (b *Builder) OnDemand(build func()) {
	for body := b.block(build); len(body) > 0; {
		end := 1
		for movable(body[0]) && end < len(body) && movable(body[end]) {
			end++
		}
		b.addOnDemand(body[:end])
		body = body[end:]
	}
}

func movable(s Stmt) bool {
	switch s.(type) {
	case Declare, Line:
		return true
	}
	return false
}

func (b *Builder) addOnDemand(run []Stmt) {
	waiting, used := map[*Expr]Declare{}, map[*Expr]bool{}
	for _, s := range run {
		if d, ok := s.(Declare); ok {
			waiting[d.Var] = d
			d.Init.variables(func(v *Expr) { used[v] = true })
		}
	}
	var demand func(v *Expr)
	demand = func(v *Expr) {
		if d, ok := waiting[v]; ok {
			delete(waiting, v)
			d.Init.variables(demand)
			b.Add(d)
		}
	}
	for _, s := range run {
		if d, ok := s.(Declare); !ok {
			b.Add(s)
		} else if !used[d.Var] {
			demand(d.Var)
		}
	}
}

func (x *Expr) variables(visit func(*Expr)) {
	if x.Form == Variable {
		visit(x)
	}
	for _, arg := range x.Args {
		arg.variables(visit)
	}
}
