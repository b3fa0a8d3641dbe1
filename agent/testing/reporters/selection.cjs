// Says which tests Darner asked for, to reporters that narrow a run from inside it.
"use strict";
const { relative } = require("./junit.cjs");
const targets = require("./targets.json");

const holds = (target, file) => !target.file || `${relative(file)}/`.startsWith(`${target.file}/`);

exports.wantsFile = (file) => !targets.length || targets.some((target) => holds(target, file));

// A name is any unbroken part of the titles, so it may be a test's own or a block's.
exports.wantsTest = (file, titles) => {
  const whole = ` > ${titles.join(" > ").replace(/ \(\d+\)$/, "")} > `;
  const isNamed = ({ name }) => !name || whole.includes(` > ${name} > `) || titles.join(" ") === name;
  return !targets.length || targets.some((target) => holds(target, file) && isNamed(target));
};

// For a test whose subtests are not known until it runs.
exports.wantsWithin = (file, title) =>
  exports.wantsTest(file, [title]) ||
  targets.some((target) => holds(target, file) && target.name.startsWith(`${title} > `));
