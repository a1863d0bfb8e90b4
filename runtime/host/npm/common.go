package npm

import (
	"path"
	"slices"
)

// Common is a widely used package.
type Common struct {
	Name, Description string
	// Types are its node types; * stands for any text.
	Types []string
}

// CommonPackages lists the packages that real flows use most. Of two that fit a type, the earlier has it.
func CommonPackages() []Common {
	return []Common{
		{"node-red-node-ui-table", "A table for node-red-dashboard", []string{"ui_table"}},
		{"node-red-node-ui-list", "A list for node-red-dashboard", []string{"ui_list"}},
		{"node-red-contrib-ui-led", "An LED for node-red-dashboard", []string{"ui_led"}},
		{"node-red-contrib-web-worldmap", "A map", []string{"worldmap*", "ui_worldmap", "ui-worldmap"}},
		{"node-red-dashboard", "The first dashboard", prefixed("ui_", "audio", "base", "button", "chart", "colour_picker", "date_picker", "dropdown",
			"form", "gauge", "group", "link", "numeric", "slider", "spacer", "switch", "tab", "template", "text", "text_input", "toast", "ui_control")},
		{"@flowfuse/node-red-dashboard", "Dashboard 2", prefixed("ui-", "audio", "base", "button", "button-group", "chart", "control", "dropdown", "event",
			"file-input", "form", "gauge", "group", "link", "markdown", "notification", "number-input", "page", "progress", "radio-group", "slider",
			"spacer", "switch", "table", "template", "text", "text-input", "theme")},
		{"node-red-node-pi-gpio", "Raspberry Pi pins", []string{"rpi-gpio *", "rpi-mouse", "rpi-keyboard"}},
		{"node-red-contrib-influxdb", "InfluxDB", []string{"influxdb", "influxdb *"}},
		{"node-red-contrib-home-assistant-websocket", "Home Assistant", []string{"ha-*", "api-call-service", "api-current-state", "api-get-history",
			"api-render-template", "server-events", "server-state-changed", "trigger-state", "poll-state"}},
		{"node-red-node-mysql", "MySQL and MariaDB", []string{"mysql", "MySQLdatabase"}},
		{"node-red-node-sqlite", "SQLite", []string{"sqlite", "sqlitedb"}},
		{"node-red-contrib-postgresql", "PostgreSQL", []string{"postgresql", "postgreSQLConfig"}},
		{"node-red-node-mongodb", "MongoDB", []string{"mongodb", "mongodb in", "mongodb out"}},
		{"node-red-node-serialport", "Serial ports", []string{"serial *", "serial-port"}},
		{"node-red-contrib-modbus", "Modbus", []string{"modbus-*"}},
		{"node-red-contrib-opcua", "OPC UA", []string{"OpcUa-*"}},
		{"node-red-contrib-s7", "Siemens S7", []string{"s7 *"}},
		{"node-red-node-email", "E-mail", []string{"e-mail", "e-mail *"}},
		{"node-red-contrib-telegrambot", "Telegram", []string{"telegram *"}},
		{"node-red-node-smooth", "Running minimum, maximum and mean", []string{"smooth"}},
		{"node-red-node-random", "Random numbers", []string{"random"}},
		{"node-red-node-base64", "Base64", []string{"base64"}},
		{"node-red-node-ping", "Ping", []string{"ping"}},
		{"node-red-contrib-moment", "Dates and times", []string{"moment", "humanizer"}},
		{"node-red-contrib-cron-plus", "Schedules", []string{"cronplus"}},
		{"node-red-contrib-bigtimer", "A daily timer", []string{"bigtimer"}},
	}
}

func prefixed(prefix string, names ...string) []string {
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names
}

// CommonProvider names the common package that has a node type, or is "".
func CommonProvider(nodeType string) string {
	for _, p := range CommonPackages() {
		if slices.ContainsFunc(p.Types, func(pattern string) bool { fits, _ := path.Match(pattern, nodeType); return fits }) {
			return p.Name
		}
	}
	return ""
}
