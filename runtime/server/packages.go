package server

import (
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
	"duckflow/runtime/host"
	"duckflow/runtime/host/npm"
	"duckflow/runtime/node"
	"duckflow/runtime/server/auth"
)

func packageSet(p *npm.Package, set npm.Set) editor.NodeSet {
	return editor.NodeSet{Module: p.Name, Name: set.Name, Version: p.Version, Types: set.Types, HTML: set.HTML, Messages: set.Messages}
}

// packageSets leaves out the types that are native, and a set that has no others.
func (p *Palette) packageSets() (sets []editor.NodeSet) {
	for _, installed := range p.Packages.Catalog().Packages {
		for _, set := range installed.Nodes {
			hosted := slices.DeleteFunc(slices.Clone(set.Types), func(name string) bool { return p.types[name].Name != "" })
			if len(hosted) > 0 || len(set.Types) == 0 {
				set.Types = hosted
				sets = append(sets, packageSet(installed, set))
			}
		}
	}
	return sets
}

func (a *Admin) plugins() []editor.NodeSet {
	sets := a.Editor.Plugins()
	for _, installed := range a.Palette.Packages.Catalog().Packages {
		for _, set := range installed.Plugins {
			sets = append(sets, packageSet(installed, set))
		}
	}
	return sets
}

// isInstalled tells the modules that the palette manager may remove.
func (a *Admin) isInstalled(module string) bool {
	return module != npm.Loose && a.Palette.Packages.Catalog().Package(module) != nil
}

func (a *Admin) icons() map[string][]string {
	icons := a.Editor.Icons()
	for _, installed := range a.Palette.Packages.Catalog().Packages {
		icons[installed.Name] = append(icons[installed.Name], slices.Sorted(maps.Keys(installed.Icons()))...)
	}
	return icons
}

// inPackage splits a path that starts with the name of an installed package.
func (a *Admin) inPackage(path string) (_ *npm.Package, below string) {
	for _, installed := range a.Palette.Packages.Catalog().Packages {
		if below, ok := strings.CutPrefix(path+"/", installed.Name+"/"); ok {
			return installed, strings.TrimSuffix(below, "/")
		}
	}
	return nil, ""
}

// servePackageFile answers with a package's icon or resource, if there is one at the path.
func (a *Admin) servePackageFile(c *gin.Context, path string) bool {
	kind, path, _ := strings.Cut(path, "/")
	if kind != "icons" && kind != "resources" {
		return false
	}
	installed, name := a.inPackage(path)
	if installed == nil {
		return false
	}
	files := installed.Resources()
	if kind == "icons" {
		// Of two icons with one name the editor prefers the drawing, whichever the node asks for.
		icons := installed.Icons()
		icon, found := icons[strings.TrimSuffix(name, filepath.Ext(name))+".svg"]
		if !found {
			icon, found = icons[name]
		}
		if !found {
			return false
		}
		files, name = os.DirFS(filepath.Dir(icon)), filepath.Base(icon)
	}
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
		return false
	}
	c.Header("Cache-Control", "no-cache")
	http.ServeFileFS(c.Writer, c.Request, files, name)
	return true
}

// packagesWithExamples are folders of the library of examples.
func (a *Admin) packagesWithExamples() (names []any) {
	for _, installed := range a.Palette.Packages.Catalog().Packages {
		if _, err := os.Stat(filepath.Join(installed.Dir, "examples")); err == nil && installed.Name != npm.Loose {
			names = append(names, installed.Name)
		}
	}
	return names
}

// servePackageRoutes offers a request to the hosted packages. flows says that it
// has passed the login of the flows' endpoints.
func (s *Site) servePackageRoutes(w http.ResponseWriter, r *http.Request, flows bool) bool {
	return s.Host != nil && s.Host.Active() && s.Host.Serve(w, r, host.Access{
		// A package may answer even OPTIONS with content.
		Flows: flows && s.nodeBasic.Check(r) == nil,
		Admin: s.admin != nil && under(r, s.settings.AdminRoot) && s.admin.mayCallPackages(r),
	})
}

// mayCallPackages lets a GET through without a token, since dialogs load
// scripts from these routes; a package says itself which need a permission.
func (a *Admin) mayCallPackages(r *http.Request) bool {
	_, known := a.login.Identify(auth.Token(r))
	return (known || r.Method == http.MethodGet || r.Method == http.MethodHead) &&
		!a.needsHTTPS(r) && a.trustsHost(r) && a.trustsOrigin(r) && a.adminBasic.Check(r) == nil
}

func (a *Admin) declaredCredentials(c *gin.Context, nodeType string) ([]node.Credential, error) {
	if t, native := a.Palette.types[nodeType]; native || a.Host == nil || a.Palette.Packages.Catalog().Provider(nodeType) == nil {
		return t.Credentials, nil
	}
	return a.Host.Credentials(c.Request.Context(), nodeType)
}
