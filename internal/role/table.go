package role

func byName(name string) Main {
	return map[string]Main{}[name]
}
