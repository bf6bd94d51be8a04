// How the page writes numbers. page.cmake puts this first, in one script with the rest.
"use strict";

const count = (n) => n.toLocaleString("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const amount = (n) => (n >= 1e15 ? n.toExponential(1) : compact.format(n));
const moment = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const percent = (part, whole) =>
  `${whole > 0 ? Number(((100 * part) / whole).toPrecision(3)) : 0}%`;

function duration(ms) {
  const units = [
    [864e5, "d"],
    [36e5, "h"],
    [6e4, "min"],
    [1e3, "s"],
  ];
  const [size, unit] = units.find(([size]) => ms >= size) ?? [1, "ms"];
  return `${amount(ms / size)} ${unit}`;
}

const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

function size(bytes) {
  const unit = sizeUnits.findLastIndex((_, power) => power === 0 || bytes >= 1024 ** power);
  return `${Number((bytes / 1024 ** unit).toFixed(2))} ${sizeUnits[unit]}`;
}

function dollars(n) {
  const digits = n > 0 && n < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return n.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

const inBytes = (dsn) => dsn.engine === "bigquery";

// How a DSN's costs are named and shown.
function unitsOf(dsn) {
  if (inBytes(dsn))
    return { key: "max_scan", noun: "scan", axis: "Estimated scan", brief: size, exact: size };
  const axis = "Estimated cost, in this optimizer's units";
  return { key: "max_cost", noun: "cost", axis, brief: amount, exact: String };
}
