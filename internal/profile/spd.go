package profile

import (
	"fmt"
	"slices"
	"strings"
)

// maxNesting limits a chain of soft packages.
const maxNesting = 32

// softPackage is an SPD, of a component or of a library.
type softPackage struct {
	place
	root            *element
	implementations []implementation
}

type implementation struct {
	id string
	at *element
	// variants has at least one, the preferred first.
	variants []variant
	code     place
	// entryPoint has no name if there is none.
	entryPoint place
	codeType   string
}

// readPackage reads the SPD that holder names. chain lists those that led to it.
func (r *reader) readPackage(holder *element, from string, chain []string) (*softPackage, error) {
	found, root, err := r.follow(holder, from, "softpkg")
	if err != nil {
		return nil, err
	}
	if slices.Contains(chain, found.name) {
		return nil, holder.errorf("the dependencies form a cycle: /%s needs /%s", strings.Join(chain, " needs /"), found.name)
	}
	if len(chain) > maxNesting {
		return nil, holder.errorf("soft packages are nested more than %d deep", maxNesting)
	}
	if known := r.packages[found.name]; known != nil {
		return known, nil
	}
	pkg := &softPackage{place: found, root: root}
	chain = append(slices.Clip(chain), found.name)
	for _, e := range root.all("implementation") {
		impl, err := r.readImplementation(e, chain)
		if err != nil {
			return nil, err
		}
		pkg.implementations = append(pkg.implementations, impl)
	}
	if pkg.implementations == nil {
		return nil, root.errorf("the soft package has no implementation")
	}
	r.packages[found.name] = pkg
	return pkg, nil
}

func (r *reader) readImplementation(e *element, chain []string) (impl implementation, err error) {
	spd, code := chain[len(chain)-1], e.child("code")
	impl = implementation{at: e, codeType: code.attr("type")}
	if impl.id, err = e.required("id"); err != nil {
		return impl, err
	}
	if code == nil {
		return impl, e.errorf("the implementation %q has no <code>", impl.id)
	}
	if impl.code, err = r.localFile(code, spd); err != nil {
		return impl, err
	}
	if entry := code.child("entrypoint"); entry.content() != "" {
		if impl.entryPoint, err = r.resolve(entry, spd, entry.content()); err != nil {
			return impl, err
		}
	}
	own := variant{platform: r.readPlatform(e)}
	if impl.code.info == nil {
		own.missing = notInstalled(impl.code)
	}
	var packages []*element
	for _, dependency := range e.all("dependency") {
		packages = append(packages, dependency.all("softpkgref")...)
		own.needs = append(own.needs, dependency.all(append([]string{"propertyref"}, referenceElements...)...)...)
	}
	for _, need := range own.needs {
		r.remarkOnNeed(need)
	}
	impl.variants = []variant{own}
	for _, ref := range packages {
		choices, err := r.readChoices(ref, chain)
		if err != nil {
			return impl, err
		}
		if impl.variants, err = combine(impl.variants, choices, ref); err != nil {
			return impl, err
		}
	}
	return impl, nil
}

func (r *reader) readPlatform(e *element) (p platform) {
	for _, system := range e.all("os") {
		p.os = appendNew(p.os, system.attr("name"))
		if version := system.attr("version"); version != "" {
			r.remark(system, "the version %q of the operating system is not compared", version)
		}
	}
	for _, processor := range e.all("processor") {
		p.processors = appendNew(p.processors, processor.attr("name"))
	}
	return p
}

// readChoices lists the ways to meet a <softpkgref>, of which there is at least one.
func (r *reader) readChoices(ref *element, chain []string) ([]variant, error) {
	if r.libraries != nil {
		return r.libraries.readChoices(ref, chain)
	}
	from, wanted := chain[len(chain)-1], ref.child("implref").attr("refid")
	found, err := r.localFile(ref, from)
	if err != nil {
		return nil, err
	}
	if found.info == nil {
		return []variant{{missing: notInstalled(found)}}, nil
	}
	pkg, err := r.readPackage(ref, from, chain)
	if err != nil {
		return nil, err
	}
	// A library's PRF and SCD mean nothing in REDHAWK either.
	pkg.root.child("propertyfile").skip()
	pkg.root.child("descriptor").skip()
	var choices []variant
	for _, impl := range pkg.implementations {
		if wanted != "" && impl.id != wanted {
			continue
		}
		for _, v := range impl.variants {
			v.libraries = withPlaces(v.libraries, impl.code)
			choices = append(choices, v)
		}
	}
	if choices == nil {
		return []variant{{missing: fmt.Sprintf("/%s has no implementation %q", pkg.name, wanted)}}, nil
	}
	return choices, nil
}

func notInstalled(p place) string { return "/" + p.name + " is not installed" }
