package settings

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"duckflow/runtime/message"
)

// builtin returns the members of a module that we stand in for, or nil.
func (p *program) builtin(name string) map[string]any {
	switch name {
	case "fs", "fs-extra":
		return map[string]any{
			"readFileSync": readText,
			"readJsonSync": p.loadJSON,
			"existsSync":   func(file string) bool { _, err := os.Stat(file); return err == nil },
		}
	case "path":
		return map[string]any{
			"sep": string(filepath.Separator), "join": filepath.Join, "normalize": filepath.Clean, "resolve": resolvePath,
			"dirname": filepath.Dir, "extname": filepath.Ext, "isAbsolute": filepath.IsAbs,
			"basename": func(file, suffix string) string { return strings.TrimSuffix(filepath.Base(file), suffix) },
		}
	case "os":
		return p.osModule()
	case "process":
		return map[string]any{"env": message.Get(p.process, "env"), "cwd": os.Getwd}
	case "bcryptjs", "bcrypt", "@node-rs/bcrypt":
		return map[string]any{"genSaltSync": func(cost int) int { return cost }, "hashSync": func(password string, cost int) (string, error) {
			hash, err := bcrypt.GenerateFromPassword([]byte(password), cost)
			return string(hash), err
		}}
	case "dotenv":
		return map[string]any{"config": loadDotenv}
	}
	return nil
}

func resolvePath(parts ...string) (string, error) {
	for i, part := range slices.Backward(parts) {
		if filepath.IsAbs(part) {
			return filepath.Join(parts[i:]...), nil
		}
	}
	return filepath.Abs(filepath.Join(parts...))
}

var dotenvLine = regexp.MustCompile(`(?m)^[ \t]*(?:export )?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))`)

func loadDotenv(options map[string]any) {
	file, named := options["path"].(string)
	if !named {
		file = ".env"
	}
	text, _ := readText(file) // As in dotenv, the file is optional.
	for _, line := range dotenvLine.FindAllStringSubmatch(text, -1) {
		if _, set := os.LookupEnv(line[1]); !set {
			_ = os.Setenv(line[1], line[2]+line[3]+strings.TrimSpace(line[4]))
		}
	}
}

func platform() string { return strings.Replace(runtime.GOOS, "windows", "win32", 1) }

func architecture() string { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

func (p *program) newProcess() *message.Object {
	return p.realm.From(map[string]any{
		"env": p.vm.NewDynamicObject(environment{}), "cwd": os.Getwd, "pid": os.Getpid(),
		"platform": platform(), "arch": architecture(), "argv": []any{"node", os.Args[0]}, "on": func() {},
	}).ToObject(p.vm)
}

func (p *program) newConsole() message.Value {
	show := func(values ...any) {
		if !p.quiet {
			fmt.Fprintln(os.Stderr, values...)
		}
	}
	return p.realm.From(map[string]any{"log": show, "info": show, "warn": show, "error": show, "debug": show})
}

// environment is process.env. Settings files assign to it for flows to read.
type environment struct{}

func (environment) Get(name string) message.Value {
	if value, set := os.LookupEnv(name); set {
		return message.String(value)
	}
	return nil
}
func (environment) Set(name string, v message.Value) bool { return os.Setenv(name, v.String()) == nil }
func (environment) Has(name string) bool                  { _, set := os.LookupEnv(name); return set }
func (environment) Delete(name string) bool               { return os.Unsetenv(name) == nil }
func (environment) Keys() []string {
	names := os.Environ()
	for i := range names {
		names[i], _, _ = strings.Cut(names[i], "=")
	}
	return names
}

// osModule is what functionGlobalContext most often holds. Its figures come
// from /proc, and are 0 where there is none.
func (p *program) osModule() map[string]any {
	return map[string]any{
		"EOL": "\n", "hostname": os.Hostname, "homedir": os.UserHomeDir, "tmpdir": os.TempDir, "platform": platform, "arch": architecture,
		"type":     func() string { return strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:] },
		"release":  func() string { text, _ := readText("/proc/sys/kernel/osrelease"); return strings.TrimSpace(text) },
		"uptime":   func() float64 { return figure("uptime", "", 0) },
		"totalmem": func() float64 { return 1024 * figure("meminfo", "MemTotal:", 0) },
		"freemem":  func() float64 { return 1024 * figure("meminfo", "MemAvailable:", 0) },
		"loadavg": func() message.Value {
			return p.realm.From([]any{figure("loadavg", "", 0), figure("loadavg", "", 1), figure("loadavg", "", 2)})
		},
		"availableParallelism": runtime.NumCPU,
		"networkInterfaces":    func() message.Value { return p.realm.From(networkInterfaces()) },
	}
}

// figure returns the nth number after label in a file of /proc.
func figure(file, label string, n int) float64 {
	text, _ := readText("/proc/" + file)
	_, text, _ = strings.Cut(text, label)
	if fields := strings.Fields(text); n < len(fields) {
		number, _ := strconv.ParseFloat(fields[n], 64)
		return number
	}
	return 0
}

func networkInterfaces() map[string]any {
	found := map[string]any{}
	interfaces, _ := net.Interfaces()
	for _, device := range interfaces {
		var described []any
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok {
				family := "IPv6"
				if network.IP.To4() != nil {
					family = "IPv4"
				}
				described = append(described, map[string]any{
					"address": network.IP.String(), "netmask": net.IP(network.Mask).String(), "family": family,
					"mac": device.HardwareAddr.String(), "internal": network.IP.IsLoopback(), "cidr": network.String(),
				})
				found[device.Name] = described
			}
		}
	}
	return found
}
