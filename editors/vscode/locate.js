// Finding the embedlint program.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const WINDOWS = process.platform === "win32";
const PROGRAM = WINDOWS ? "embedlint.exe" : "embedlint";
const SCRIPTS = WINDOWS ? "Scripts" : "bin";

/** The program's path, or undefined. `configured` wins; `selected` is the folder of the chosen Python environment. */
function locate({ configured, selected, folders, searchPath }) {
  const onPath = (name) =>
    searchPath
      .split(path.delimiter)
      .filter((folder) => path.isAbsolute(folder))
      .map((folder) => path.join(folder, name));
  if (configured) {
    const root = folders[0] ?? os.homedir();
    const expanded = configured.replace(/^~(?=[/\\])/, os.homedir).replace("${workspaceFolder}", () => root);
    return [path.resolve(root, expanded), ...onPath(expanded)].find(isProgram);
  }
  const local = folders.flatMap((folder) => [".venv", "venv"].map((name) => path.join(folder, name)));
  const environments = [selected, ...local].filter(Boolean);
  return [...environments.map((folder) => path.join(folder, SCRIPTS, PROGRAM)), ...onPath(PROGRAM)].find(isProgram);
}

function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

module.exports = { locate };
