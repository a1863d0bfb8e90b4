package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"duckflow/runtime/contextstore"
	"duckflow/runtime/message"
)

// write saves settings.js and, by name and content, the files beside it.
func write(t *testing.T, text string, beside ...string) Source {
	dir := t.TempDir()
	for files := append([]string{"settings.js", text}, beside...); len(files) > 0; files = files[2:] {
		path := filepath.Join(dir, files[0])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(files[1]), 0o644))
	}
	return Source{File: filepath.Join(dir, "settings.js")}
}

func load(t *testing.T, source Source) *Settings {
	s, err := Load(source)
	require.NoError(t, err)
	return s
}

func TestACommonFile(t *testing.T) {
	t.Setenv("PORT", "1999")
	t.Setenv("SET_BY_SETTINGS", "")
	source := write(t, `const path = require("node:path"), fs = require("fs");
		process.env.SET_BY_SETTINGS = "yes";
		module.exports = {
			...require("./shared"), uiPort: process.env.PORT || 1880, httpRoot: "red", httpNodeRoot: false, apiMaxLength: "1.5 MB",
			credentialSecret: require("./secret.json").key, httpStatic: ["/a", {path: "/b", root: "/img"}],
			httpNodeCors: {origin: /\.test$/, methods: "GET,PUT"},
			https: async () => ({key: fs.readFileSync(path.join(__dirname, "key.pem")).toString(), cert: "c"}),
			adminAuth: {type: "credentials", users: {username: "ann", password: require("bcryptjs").hashSync("pw", 4), permissions: "*"}},
			contextStorage: {default: "disk", disk: {module: "localfilesystem", config: {flushInterval: 2}}, cache: {module: "memory"}},
			userDir: "/data", debugUseColors: true, editorTheme: {theme: "x", multiplayer: {enabled: false}}, ownSetting: 3,
		}`, "shared/index.js", `exports.flowFile = "f.json"`, "secret.json", `{"key": "k"}`, "key.pem", "PEM")
	var extra struct {
		Own int `json:"ownSetting"`
	}
	source.Extra = &extra
	s := load(t, source)
	assert.Equal(t, []any{1999, "127.0.0.1", "/red/", "", int64(3 << 19), "k", "f.json", "PEM", 3, "yes"},
		[]any{s.UIPort, s.UIHost, s.AdminRoot, s.NodeRoot, s.APIMaxLength, s.CredentialSecret, s.FlowFile, s.HTTPS.Key, extra.Own, os.Getenv("SET_BY_SETTINGS")})
	assert.Equal(t, []Static{{Path: "/a"}, {Path: "/b", Root: "/img"}}, s.Static)
	assert.True(t, s.NodeCORS.Allows("https://a.test"))
	assert.Equal(t, []string{"*"}, s.AdminAuth.Users[0].Permissions)
	assert.Equal(t, []string{"these settings are ignored: debugUseColors, editorTheme.theme"}, s.Warnings)
	context, err := s.Context()
	require.NoError(t, err)
	assert.Equal(t, "disk", context.Default)
	assert.Equal(t, []contextstore.Store{{Name: "disk", Dir: "/data/context", FlushInterval: 2 * time.Second}, {Name: "cache"}}, context.Stores)
}

func TestGuardsAreNeverIgnored(t *testing.T) {
	for fields, named := range map[string]string{
		`adminAuth: require("node-red-auth-github")({})`:                 "adminAuth",
		`adminAuth: {type: "credentials", users: [], authenticate() {}}`: "adminAuth.authenticate",
		`adminAuth: {type: "credentials", users() {}}`:                   "adminAuth.users",
		`adminAuth: {type: "strategy"}`:                                  "adminAuth.type",
		`adminAuth: {users: [{username: "a", password: "plain"}]}`:       "hash-pw",
		`adminAuth: {users: [], default: () => null}`:                    "adminAuth.default",
		`adminAuth: true`:                                                    "adminAuth",
		`httpNodeAuth: [() => {}]`:                                           "httpNodeAuth",
		`httpAuth: {user: "a"}`:                                              "httpNodeAuth.pass",
		`httpAdminMiddleware() {}`:                                           "httpAdminMiddleware",
		`httpNodeMiddleware: [() => {}]`:                                     "httpNodeMiddleware",
		`webSocketNodeVerifyClient() {}`:                                     "webSocketNodeVerifyClient",
		`httpStatic: [{path: "/a", middleware() {}}]`:                        "httpStatic.middleware",
		`httpNodeCors: {origin: [() => {}]}`:                                 "httpNodeCors.origin",
		`https: {key: "k", cert: "c", crl: "r"}`:                             "https.crl",
		`https: () => new Promise(() => {})`:                                 "not fulfilled",
		`credentialSecret: require("vault").get()`:                           "credentialSecret",
		`...require("company-settings")`:                                     "company-settings",
		`storageModule: require("x")`:                                        "storageModule",
		`https: {key: require("fs").readFileSync("/no/such/file/anywhere")}`: "no such file",
	} {
		_, err := Load(write(t, "module.exports = {"+fields+"}"))
		assert.ErrorContains(t, err, named, fields)
	}
	s := load(t, write(t, "module.exports = {adminAuth: undefined, httpNodeAuth: null, https: false, httpAdminMiddleware: undefined}"))
	assert.Empty(t, s.Warnings)
}

func TestDefines(t *testing.T) {
	source := write(t, `module.exports = {uiPort: 1, logging: {console: {audit: true}}}`, "more.json", `{"runtimeState.ui": false}`)
	source.Defines = []string{"uiPort=2", "logging.console.level=warn", `credentialSecret=false`, "@" + filepath.Join(filepath.Dir(source.File), "more.json")}
	s := load(t, source)
	assert.Equal(t, []any{2, Console{Level: "warn", Audit: true}, false, Feature{Enabled: true}}, []any{s.UIPort, s.Logging.Console, s.CredentialSecret, s.RuntimeState})
	_, err := Load(Source{Defines: []string{"uiPort"}})
	assert.ErrorContains(t, err, "KEY=VALUE")
}

func TestFilesFromWindowsEditors(t *testing.T) {
	text := "// é\r\nmodule.exports = {\r\n  uiPort: 7\r\n} // end"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{"\uFEFF" + text, utf16} {
		assert.Equal(t, 7, load(t, write(t, saved)).UIPort)
	}
	_, err := Load(write(t, "module.exports = {\n a: 1\n b: 2 }"))
	assert.ErrorContains(t, err, "settings.js:3:2")
}

func TestGlobalsKeepTheirFunctions(t *testing.T) {
	s := load(t, write(t, `module.exports = {functionGlobalContext: {twice: require("twice"), os: require("os"), gone: require("absent"), n: 1}}`,
		"node_modules/twice/package.json", `{"main": "lib/twice"}`, "node_modules/twice/lib/twice.js", "module.exports = n => 2 * n"))
	assert.Contains(t, strings.Join(s.Warnings, "\n"), `"absent" is not available`)
	realm := message.NewRealm()
	globals := s.Globals(realm)
	assert.Equal(t, []string{"twice", "os", "n"}, message.Keys(globals))
	result, err := realm.Invoke(globals, "twice", message.Int(21))
	require.NoError(t, err)
	assert.Equal(t, "42", result.String())
}
