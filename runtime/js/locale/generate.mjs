// Writes cldr.jsonl.gz: the date and number patterns of the Unicode CLDR, as the
// Intl of the Node.js that runs this script applies them. The first line lists
// the locales, and each later line is one of them; data.go describes the fields.
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const locales = `en-US en-GB en-AU en-CA en-IE en-IN en-NZ en-SG en-ZA bg-BG ca-ES cs-CZ da-DK de-DE de-AT de-CH el-GR
  es-ES es-AR es-CL es-CO es-MX es-US et-EE fi-FI fr-FR fr-BE fr-CA fr-CH he-IL hi-IN hr-HR hu-HU id-ID it-IT it-CH ja-JP
  ko-KR lt-LT lv-LV ms-MY nb-NO nl-NL nl-BE pl-PL pt-BR pt-PT ro-RO ru-RU sk-SK sl-SI sr-RS sv-SE tr-TR uk-UA vi-VN zh-CN
  zh-HK zh-TW`.split(/\s+/);

// A zone for each set of names, with the tz database's abbreviations for January and July.
const zones = `UTC UTC UTC,Europe/London GMT BST,Europe/Dublin GMT IST,Europe/Lisbon WET WEST,Europe/Berlin CET CEST,
  Europe/Helsinki EET EEST,Europe/Moscow MSK MSK,America/St_Johns NST NDT,America/Halifax AST ADT,America/New_York EST EDT,
  America/Chicago CST CDT,America/Denver MST MDT,America/Los_Angeles PST PDT,America/Anchorage AKST AKDT,
  Pacific/Honolulu HST HST,Africa/Johannesburg SAST SAST,Africa/Lagos WAT WAT,Africa/Nairobi EAT EAT,Asia/Jerusalem IST IDT,
  Asia/Kolkata IST IST,Asia/Jakarta WIB WIB,Asia/Shanghai CST CST,Asia/Hong_Kong HKT HKT,Asia/Tokyo JST JST,Asia/Seoul KST KST,
  Australia/Perth AWST AWST,Australia/Adelaide ACDT ACST,Australia/Sydney AEDT AEST,Pacific/Auckland NZDT NZST,
  America/Sao_Paulo,Asia/Singapore,Asia/Dubai,Asia/Bangkok,Asia/Taipei`.split(/,\s*/).map((zone) => zone.split(" "));

const units = [...Intl.supportedValuesOf("unit"), "kilometer-per-hour", "mile-per-hour", "meter-per-second", "liter-per-kilometer"];
const numeric = [undefined, "numeric", "2-digit"];
const widths = ["narrow", "short", "long"];
const styles = ["full", "long", "medium", "short"];

/** @typedef {Record<string, string | number | boolean | undefined>} Options */

/**
 * Every combination of the choices, the last varying fastest.
 * @param {Record<string, (string | undefined)[]>} choices
 * @returns {Options[]}
 */
function combinations(choices) {
  /** @type {Options[]} */
  let all = [{}];
  for (const [key, values] of Object.entries(choices)) {
    all = all.flatMap((options) => values.map((value) => ({ ...options, [key]: value })));
  }
  return all;
}

/** @param {string} locale */
function dates(locale) {
  /** @type {string[]} */
  const lists = [];
  /** @type {Record<string, [number, (i: number) => number]>} */
  const samples = {
    month: [12, (i) => Date.UTC(2021, i, 5)],
    weekday: [7, (i) => Date.UTC(2021, 0, 3 + i)],
    dayPeriod: [24, (i) => Date.UTC(2021, 0, 5, i, 4)],
  };
  const instant = Date.UTC(2021, 0, 5, 3, 4, 6);

  /** @param {Options} options */
  function pattern(options) {
    const format = new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });
    const parts = format.formatToParts(instant).map(({ type, value }) => {
      if (type === "literal" || type === "era") return value;
      if (type === "timeZoneName") return "{timeZoneName}";
      if (type === "year") return value.length === 2 ? "{year 2}" : "{year}";
      if (/^\d+$/.test(value)) return value.length === 2 ? `{${type} 2}` : `{${type}}`;
      const [count, at] = samples[type];
      const names = Array.from({ length: count }, (_, i) => format.formatToParts(at(i)).find((part) => part.type === type)?.value).join("|");
      if (!lists.includes(names)) lists.push(names);
      return `{${type} #${lists.indexOf(names)}}`;
    });
    return parts.join("");
  }

  /**
   * A date's pattern alone, and with a place for the time.
   * @param {Options} date
   * @param {Options} time
   */
  function withTime(date, time) {
    const both = pattern({ ...date, ...time });
    const fields = /\{(hour|minute|second|dayPeriod)[^}]*\}(.*\{(hour|minute|second|dayPeriod)[^}]*\})?/;
    return [pattern(date), both.replace(both.includes(pattern(time)) ? pattern(time) : fields, "{time}")];
  }

  /** @type {Record<string, string[]>} */
  const zoneNames = {};
  for (const [timeZone, ...abbreviations] of zones) {
    [0, 6].forEach((month, season) => {
      /** @type {(tag: string, timeZoneName: "short" | "long" | "longOffset") => string} */
      const name = (tag, timeZoneName) => new Intl.DateTimeFormat(tag, { timeZone, timeZoneName })
        .formatToParts(Date.UTC(2024, month, 15)).find((part) => part.type === "timeZoneName")?.value ?? "";
      const key = abbreviations.length ? abbreviations[season] + (name("en", "longOffset").slice(3) || "+00:00") : timeZone;
      zoneNames[key] ??= [name(locale, "short"), name(locale, "long")];
    });
  }

  /** @param {Options} options */
  const cycle = (options) => new Intl.DateTimeFormat(locale, { hour: "numeric", ...options }).resolvedOptions().hourCycle;
  const hourCycle = ["h12", "h23"];
  return {
    dates: combinations({ weekday: [undefined, ...widths], year: numeric, month: [...numeric, ...widths], day: numeric })
      .map((date) => withTime(date, { hour: "numeric", minute: "numeric", second: "numeric" })),
    times: combinations({ hourCycle, hour: numeric, minute: numeric, second: numeric, timeZoneName: [undefined, "short", "long"] })
      .map(({ hourCycle, ...time }) => pattern({ ...time, hour12: hourCycle === "h12" })),
    dateStyles: styles.map((dateStyle) => withTime({ dateStyle }, { timeStyle: "medium" })),
    timeStyles: combinations({ hourCycle, timeStyle: styles }).map(pattern),
    names: lists.map((names) => names.split("|")),
    cycle: cycle({}),
    cycle12: cycle({ hour12: true }),
    zones: zoneNames,
    offsets: ["shortOffset", "longOffset"].flatMap((timeZoneName) => ["Asia/Kolkata", "America/St_Johns"].map((timeZone) =>
      new Intl.DateTimeFormat(locale, /** @type {Options} */ ({ timeZone, timeZoneName })).formatToParts(instant)
        .find((part) => part.type === "timeZoneName")?.value.replace(/0?[35](\D?)30/, "{}$1"))),
  };
}

/** @param {string} locale */
function numbers(locale) {
  /** @type {(options: Options, n: number) => Intl.NumberFormatPart[]} */
  const parts = (options, n) => new Intl.NumberFormat(locale, options).formatToParts(n);
  /** @type {(options: Options, n: number, type: string) => string} */
  const part = (options, n, type) => parts(options, n).find((found) => found.type === type)?.value ?? "";

  /** @type {(options: Options, n: number) => string} */
  const pattern = (options, n) => parts(options, n).map(({ type, value }) => {
    if (["integer", "group", "decimal", "fraction"].includes(type)) return "{number}";
    if (type === "currency" && options.currencyDisplay !== "name") return "{currency}";
    return type === "literal" ? value : `{${type} ${value}}`;
  }).join("").replace(/(\{number\})+/, "{number}");

  /** @param {Options} options */
  const style = (options) => ({
    positive: pattern(options, 5),
    negative: pattern(options, -5),
    plus: pattern({ ...options, signDisplay: "always" }, 5),
    group: part(options, 1e7, "group"),
    decimal: part({ ...options, minimumFractionDigits: 1 }, 1, "decimal"),
    groupSize: parts(options, 1e9).filter(({ type }) => type === "integer").at(-2)?.value.length,
    groupFrom: part(options, options.style === "percent" ? 10 : 1000, "group") ? 4 : 5,
  });

  /**
   * Patterns by plural category.
   * @param {Options} options
   * @param {number} scale
   */
  function plurals(options, scale = 1) {
    /** @type {Record<string, string>} */
    const forms = {};
    const rules = new Intl.PluralRules(locale);
    for (const n of [5, 2, 3, 1, 1.5]) forms[rules.select(n)] ??= pattern(options, n * scale);
    for (const form of Object.keys(forms)) if (form !== "other" && forms[form] === forms.other) delete forms[form];
    return forms;
  }

  /** @param {string} compactDisplay */
  const compact = (compactDisplay) => Array.from({ length: 15 }, (_, magnitude) => {
    const options = { notation: "compact", compactDisplay, useGrouping: false };
    const shift = magnitude + 1 - part(options, 2 * 10 ** magnitude, "integer").length;
    return { shift, forms: plurals(options, 10 ** shift) };
  });

  /** @type {Record<string, object>} */
  const currencies = {};
  for (const currency of Intl.supportedValuesOf("currency")) {
    const options = { style: "currency", currency };
    const symbol = part(options, 1, "currency");
    const narrow = part({ ...options, currencyDisplay: "narrowSymbol" }, 1, "currency");
    const digits = part(options, 1, "fraction").length;
    const local = new Intl.Locale(locale).region === currency.slice(0, 2) || ["USD", "EUR", "GBP", "JPY"].includes(currency);
    const names = local ? plurals({ ...options, currencyDisplay: "name", minimumFractionDigits: 0 }) : undefined;
    if (symbol !== currency || narrow !== currency || digits !== 2 || names) currencies[currency] = { symbol, narrow, digits, names };
  }

  const sign = { style: "currency", currency: "THB", currencyDisplay: "narrowSymbol" };
  const code = { ...sign, currencyDisplay: "code" };
  return {
    styles: {
      decimal: style({}),
      percent: style({ style: "percent" }),
      standard: style(sign),
      standardCode: style(code),
      accounting: style({ ...sign, currencySign: "accounting" }),
      accountingCode: style({ ...code, currencySign: "accounting" }),
    },
    nan: part({}, NaN, "nan"),
    exponent: part({ notation: "scientific" }, 10, "exponentSeparator"),
    minus: part({}, -1, "minusSign"),
    compact: { short: compact("short"), long: compact("long") },
    currencies,
    units: Object.fromEntries(units.map((unit) => [unit, widths.map((unitDisplay) => plurals({ style: "unit", unit, unitDisplay }))])),
  };
}

const lines = [locales, ...locales.map((locale) => ({ ...dates(locale), ...numbers(locale) }))];
writeFileSync(new URL("cldr.jsonl.gz", import.meta.url), gzipSync(lines.map((line) => JSON.stringify(line) + "\n").join(""), { level: 9 }));
