package npm

import (
	"math"
	"regexp"
	"strings"
)

// Policy is Node-RED's externalModules.palette setting.
type Policy struct {
	AllowInstall *bool    `json:"allowInstall,omitempty"`
	AllowUpdate  *bool    `json:"allowUpdate,omitempty"`
	AllowUpload  *bool    `json:"allowUpload,omitempty"`
	AllowList    []string `json:"allowList,omitempty"`
	DenyList     []string `json:"denyList,omitempty"`
}

// Allowed reads one of the switches, which are on unless turned off.
func Allowed(setting *bool) bool { return setting == nil || *setting }

// admits lets the more specific of two rules that fit win. A list that is left out holds *.
func (p Policy) admits(name string) bool {
	if len(p.AllowList)+len(p.DenyList) == 0 {
		return true
	}
	denied := specificity(p.DenyList, name)
	return denied < 0 || specificity(p.AllowList, name) > denied
}

// specificity is where the wildcard is in the first rule that fits, or -1 if none does.
func specificity(rules []string, name string) int {
	if rules == nil {
		return 0
	}
	for _, rule := range rules {
		if at := strings.LastIndexByte(rule, '@'); at > 0 {
			rule = rule[:at] // The child looks at the version too, as it loads the package.
		}
		if fits, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(rule), `\*`, ".*")+"$", name); fits && strings.Contains(rule, "*") {
			return strings.IndexByte(rule, '*')
		} else if fits {
			return math.MaxInt
		}
	}
	return -1
}
