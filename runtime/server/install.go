package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"duckflow/editor"
	"duckflow/runtime/host/npm"
)

// maxTarball limits an uploaded package.
const maxTarball = 100 << 20

var (
	packageName    = regexp.MustCompile(`^(@[\w~-][\w.~-]*/)?[\w~][\w.~-]*$`)
	packageVersion = regexp.MustCompile(`^([\w^~<>=*][\w.+^~<>=*| -]*)?$`)
	tarballName    = regexp.MustCompile(`^\w[\w.@+-]*\.(tgz|tar\.gz)$`)
)

func notAllowed(why string) error { return refusal{http.StatusBadRequest, "install_not_allowed", why} }

func (a *Admin) mayInstall() bool {
	return npm.Allowed(a.Palette.Packages.Policy.AllowInstall) && npm.Allowed(a.settings.EditorTheme.Palette.Editable) && !a.settings.ReadOnly
}

// install is the palette manager's. It answers with the module, as Node-RED does.
func (a *Admin) install(c *gin.Context) error {
	if !a.mayInstall() {
		return notAllowed("the settings forbid installing packages")
	}
	packages := a.Palette.Packages
	before := packages.Rescan()
	name, spec, err := a.readInstall(c)
	if err != nil {
		return err
	}
	if before.Package(name) != nil && !npm.Allowed(packages.Policy.AllowUpdate) {
		return refusal{http.StatusBadRequest, "update_not_allowed", "the settings forbid updating packages"}
	}
	a.log.Info("installing a package", "package", name)
	// npm that is cut short leaves half of a package behind.
	ctx := context.WithoutCancel(c.Request.Context())
	if err := packages.Install(ctx, spec); errors.Is(err, npm.ErrNotFound) {
		return notFound("the package " + spec)
	} else if err != nil {
		a.log.Warn("the package could not be installed", "package", name, "error", err)
		return err
	}
	installed := packages.Catalog().Package(name)
	if installed == nil {
		return refusal{http.StatusBadRequest, "not_a_node_package", name + " was installed, but it has no nodes"}
	}
	if err := a.announceInstalled(ctx, before); err != nil {
		return err
	}
	return answer(c, a.describeModule(name, installed.Version))
}

// readInstall returns the name of the package that is asked for, and what to give npm.
func (a *Admin) readInstall(c *gin.Context) (name, spec string, err error) {
	packages := a.Palette.Packages
	var body struct{ Module, Version, URL string }
	if c.ContentType() == "multipart/form-data" {
		if !npm.Allowed(packages.Policy.AllowUpload) {
			return "", "", notAllowed("the settings forbid uploading packages")
		}
		return a.saveTarball(c)
	} else if err := readJSON(c, &body); err != nil {
		return "", "", err
	}
	name, spec = body.Module, body.Module+"@"+cmp.Or(body.Version, "latest")
	if filepath.IsAbs(name) { // A folder on this machine.
		name, spec = npm.NameOf(name), name
	}
	if body.URL != "" {
		if from, err := url.Parse(body.URL); err != nil || from.Scheme != "https" && from.Scheme != "http" {
			return "", "", refusal{http.StatusBadRequest, "invalid_module_url", "the URL of a package must start with http:// or https://"}
		}
		spec = name + "@" + body.URL
	}
	switch existing := packages.Catalog().Package(name); {
	case !packageName.MatchString(name) || !packageVersion.MatchString(body.Version):
		err = refusal{http.StatusBadRequest, "invalid_module_name", "that is not the name and version of a package"}
	case !packages.Admits(name) || name == npm.Loose:
		err = notAllowed("the settings forbid the package " + name)
	case existing != nil && body.URL == "" && cmp.Or(body.Version, existing.Version) == existing.Version:
		err = refusal{http.StatusBadRequest, "module_already_loaded", name + " is already installed"}
	}
	return name, spec, err
}

// saveTarball keeps the upload in the user directory, since package.json will point to it.
func (a *Admin) saveTarball(c *gin.Context) (name, path string, err error) {
	upload, header, err := c.Request.FormFile("tarball")
	if err != nil {
		return "", "", err
	}
	defer upload.Close()
	content, err := io.ReadAll(upload)
	if err != nil {
		return "", "", err
	}
	if name = npm.NameIn(content); !packageName.MatchString(name) || !tarballName.MatchString(header.Filename) {
		return "", "", refusal{http.StatusBadRequest, "invalid_request", "the file is not a package as `npm pack` makes one"}
	} else if !a.Palette.Packages.Admits(name) {
		return "", "", notAllowed("the settings forbid the package " + name)
	}
	path = filepath.Join(a.Palette.Packages.Dir, "nodes", header.Filename)
	return name, path, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}

// announceInstalled tells the editors what is new, and starts the nodes that were missing it.
func (a *Admin) announceInstalled(ctx context.Context, before *npm.Catalog) error {
	isOld := func(set editor.NodeSet) bool { return !a.isInstalled(set.Module) || before.Package(set.Module) != nil }
	for _, now := range a.Palette.Packages.Catalog().Packages {
		if old := before.Package(now.Name); old != nil && old.Version != now.Version {
			a.Hub.Publish("notification/node/upgraded", gin.H{"module": now.Name, "version": now.Version})
		}
	}
	if a.Host != nil {
		a.Host.Expect()
		if err := a.Host.Reload(ctx); err != nil {
			return err
		}
	}
	for topic, sets := range map[string][]editor.NodeSet{"notification/plugin/added": a.plugins(), "notification/node/added": a.Palette.Sets()} {
		if added := slices.DeleteFunc(sets, isOld); len(added) > 0 {
			a.Hub.Publish(topic, a.describeSets(added))
		}
	}
	return a.Flows.Retry()
}

func (a *Admin) uninstall(c *gin.Context) error {
	name := strings.TrimSuffix(rest(c), "/")
	if !a.mayInstall() {
		return notAllowed("the settings forbid removing packages")
	} else if !a.isInstalled(name) {
		return notFound("the installed package " + name)
	}
	sets := setsOf(a.Palette.Sets(), name)
	if err := a.checkUnused(sets); err != nil {
		return err
	}
	removed := a.describeSets(sets)
	if err := a.Palette.Packages.Remove(context.WithoutCancel(c.Request.Context()), name); err != nil {
		return err
	}
	a.Hub.Publish("notification/node/removed", removed)
	return noContent(c, nil)
}
