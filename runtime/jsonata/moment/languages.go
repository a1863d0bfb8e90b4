package moment

import "strings"

// languages is for the error that names them.
const languages = "da, de, en, es, fr, it, ja, nb, nl, pt, sv and zh-cn"

// speak turns an English locale into that of a language, if it is known.
func (l *locale) speak(language string) bool {
	switch language {
	case "en":
	case "da":
		l.names("januar februar marts april maj juni juli august september oktober november december",
			"jan feb mar apr maj jun jul aug sep okt nov dec",
			"søndag mandag tirsdag onsdag torsdag fredag lørdag", "søn man tir ons tor fre lør", "sø ma ti on to fr lø")
		l.formats("HH:mm", "DD.MM.YYYY", "D. MMMM YYYY", " ", " ")
		l.relative("om %s", "%s siden", "få sekunder|et minut|%d minutter|en time|%d timer|en dag|%d dage|en måned|%d måneder|et år|%d år")
		l.long[5], l.ordinal = "dddd [d.] D. MMMM YYYY [kl.] HH:mm", always(".")
	case "de":
		l.names("Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
			"Jan. Feb. März Apr. Mai Juni Juli Aug. Sep. Okt. Nov. Dez.",
			"Sonntag Montag Dienstag Mittwoch Donnerstag Freitag Samstag", "So. Mo. Di. Mi. Do. Fr. Sa.", "So Mo Di Mi Do Fr Sa")
		l.formats("HH:mm", "DD.MM.YYYY", "D. MMMM YYYY", " ", ", ")
		l.relative("in %s", "vor %s", "ein paar Sekunden|einer Minute|%d Minuten|einer Stunde|%d Stunden|einem Tag|%d Tagen|einem Monat|%d Monaten|einem Jahr|%d Jahren")
		l.bareSpans = list("ein paar Sekunden|eine Minute|%d Minuten|eine Stunde|%d Stunden|ein Tag|%d Tage|ein Monat|%d Monate|ein Jahr|%d Jahre")
		l.calendar = list("[letzten] dddd [um] LT [Uhr]|[gestern um] LT [Uhr]|[heute um] LT [Uhr]|[morgen um] LT [Uhr]|dddd [um] LT [Uhr]")
		l.ordinal = always(".")
	case "es":
		l.names("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
			"ene. feb. mar. abr. may. jun. jul. ago. sep. oct. nov. dic.",
			"domingo lunes martes miércoles jueves viernes sábado", "dom. lun. mar. mié. jue. vie. sáb.", "do lu ma mi ju vi sá")
		l.formats("H:mm", "DD/MM/YYYY", "D [de] MMMM [de] YYYY", " ", ", ")
		l.relative("en %s", "hace %s", "unos segundos|un minuto|%d minutos|una hora|%d horas|un día|%d días|un mes|%d meses|un año|%d años")
		l.ordinal, l.dashesDropDot, l.invalid = always("º"), true, "Fecha inválida"
	case "fr":
		l.names("janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
			"janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
			"dimanche lundi mardi mercredi jeudi vendredi samedi", "dim. lun. mar. mer. jeu. ven. sam.", "di lu ma me je ve sa")
		l.formats("HH:mm", "DD/MM/YYYY", "D MMMM YYYY", " ", " ")
		l.relative("dans %s", "il y a %s", "quelques secondes|une minute|%d minutes|une heure|%d heures|un jour|%d jours|un mois|%d mois|un an|%d ans")
		l.calendar = list("dddd [dernier à] LT|[Hier à] LT|[Aujourd’hui à] LT|[Demain à] LT|dddd [à] LT")
		l.ordinal = frenchOrdinal("")
	case "it":
		l.names("gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
			"gen feb mar apr mag giu lug ago set ott nov dic",
			"domenica lunedì martedì mercoledì giovedì venerdì sabato", "dom lun mar mer gio ven sab", "do lu ma me gi ve sa")
		l.formats("HH:mm", "DD/MM/YYYY", "D MMMM YYYY", " ", " ")
		l.relative("tra %s", "%s fa", "alcuni secondi|un minuto|%d minuti|un'ora|%d ore|un giorno|%d giorni|un mese|%d mesi|un anno|%d anni")
		l.ordinal = always("º")
	case "nb":
		l.names("januar februar mars april mai juni juli august september oktober november desember",
			"jan. feb. mars apr. mai juni juli aug. sep. okt. nov. des.",
			"søndag mandag tirsdag onsdag torsdag fredag lørdag", "sø. ma. ti. on. to. fr. lø.", "sø ma ti on to fr lø")
		l.formats("HH:mm", "DD.MM.YYYY", "D. MMMM YYYY", " [kl.] ", " ")
		l.relative("om %s", "%s siden", "noen sekunder|ett minutt|%d minutter|én time|%d timer|én dag|%d dager|én måned|%d måneder|ett år|%d år")
		l.ordinal = always(".")
	case "nl":
		l.names("januari februari maart april mei juni juli augustus september oktober november december",
			"jan. feb. mrt. apr. mei jun. jul. aug. sep. okt. nov. dec.",
			"zondag maandag dinsdag woensdag donderdag vrijdag zaterdag", "zo. ma. di. wo. do. vr. za.", "zo ma di wo do vr za")
		l.formats("HH:mm", "DD-MM-YYYY", "D MMMM YYYY", " ", " ")
		l.relative("over %s", "%s geleden", "een paar seconden|één minuut|%d minuten|één uur|%d uur|één dag|%d dagen|één maand|%d maanden|één jaar|%d jaar")
		l.calendar = list("[afgelopen] dddd [om] LT|[gisteren om] LT|[vandaag om] LT|[morgen om] LT|dddd [om] LT")
		l.ordinal, l.dashesDropDot = ending(func(n int, _ unit) string { return either(n == 1 || n == 8 || n >= 20, "ste", "de") }), true
	case "pt":
		l.names("janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
			"jan fev mar abr mai jun jul ago set out nov dez",
			"Domingo Segunda-feira Terça-feira Quarta-feira Quinta-feira Sexta-feira Sábado", "Dom Seg Ter Qua Qui Sex Sáb", "Do 2ª 3ª 4ª 5ª 6ª Sá")
		l.formats("HH:mm", "DD/MM/YYYY", "D [de] MMMM [de] YYYY", " ", ", ")
		l.relative("em %s", "há %s", "segundos|um minuto|%d minutos|uma hora|%d horas|um dia|%d dias|um mês|%d meses|um ano|%d anos")
		l.ordinal = always("º")
	case "sv":
		l.names("januari februari mars april maj juni juli augusti september oktober november december",
			"jan feb mar apr maj jun jul aug sep okt nov dec",
			"söndag måndag tisdag onsdag torsdag fredag lördag", "sön mån tis ons tor fre lör", "sö må ti on to fr lö")
		l.formats("HH:mm", "YYYY-MM-DD", "D MMMM YYYY", " [kl.] ", " ")
		l.relative("om %s", "för %s sedan", "några sekunder|en minut|%d minuter|en timme|%d timmar|en dag|%d dagar|en månad|%d månader|ett år|%d år")
		l.short = list("||D MMM YYYY HH:mm|ddd D MMM YYYY HH:mm")
		l.ordinal = ending(func(n int, _ unit) string { return either(n%100/10 != 1 && (n%10 == 1 || n%10 == 2), ":a", ":e") })
	case "ja":
		l.japanese()
	case "zh":
		l.chinese()
	default:
		return false
	}
	return true
}

// frenchOrdinal takes the ending of the days of a month after the first.
func frenchOrdinal(ofDates string) func(int, unit) string {
	return ending(func(n int, u unit) string {
		if n == 1 {
			return either(u == week || u == isoWeek, "re", "er")
		}
		return either(u == date, ofDates, "e")
	})
}

const numberedMonths = "1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月"

func countsDays(u unit) bool { return u == date || u == day || u == dayOfYear }

func (l *locale) japanese() {
	l.names(numberedMonths, numberedMonths, "日曜日 月曜日 火曜日 水曜日 木曜日 金曜日 土曜日", "日 月 火 水 木 金 土", "日 月 火 水 木 金 土")
	l.long = list("HH:mm|HH:mm:ss|YYYY/MM/DD|YYYY年M月D日|YYYY年M月D日 HH:mm|YYYY年M月D日 dddd HH:mm")
	l.short = list("YYYY/MM/DD|||YYYY年M月D日(ddd) HH:mm")
	l.relative("%s後", "%s前", "数秒|1分|%d分|1時間|%d時間|1日|%d日|1ヶ月|%dヶ月|1年|%d年")
	l.weeks = weekRule{0, 1}
	l.ordinal = ending(func(_ int, u unit) string { return either(countsDays(u), "日", "") })
	l.meridiem = func(hhmm int) string { return either(hhmm < 1200, "午前", "午後") }
}

func (l *locale) chinese() {
	l.names("一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月", numberedMonths,
		"星期日 星期一 星期二 星期三 星期四 星期五 星期六", "周日 周一 周二 周三 周四 周五 周六", "日 一 二 三 四 五 六")
	l.long = list("HH:mm|HH:mm:ss|YYYY/MM/DD|YYYY年M月D日|YYYY年M月D日Ah点mm分|YYYY年M月D日ddddAh点mm分")
	l.short = list("||YYYY年M月D日 HH:mm|YYYY年M月D日dddd HH:mm")
	l.relative("%s后", "%s前", "几秒|1 分钟|%d 分钟|1 小时|%d 小时|1 天|%d 天|1 个月|%d 个月|1 年|%d 年")
	l.ordinal = ending(func(_ int, u unit) string {
		return either(countsDays(u), "日", map[unit]string{month: "月", week: "周", isoWeek: "周"}[u])
	})
	periods := strings.Fields("凌晨 早上 上午 中午 下午 晚上")
	l.meridiem = func(hhmm int) string {
		for i, end := range [...]int{600, 900, 1130, 1230, 1800} {
			if hhmm < end {
				return periods[i]
			}
		}
		return periods[5]
	}
}
