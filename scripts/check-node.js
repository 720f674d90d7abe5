// Ends the process with a plain message on a Node that `engines` in package.json rules out. Old versions have to
// parse this file, so it uses no recent syntax.
const [major, minor, patch] = process.versions.node.split(".").map(Number);
const isSupported =
  major > 22 || (major === 22 && minor >= 3) || (major === 20 && (minor > 18 || (minor === 18 && patch >= 1)));

if (!isSupported) {
  console.error(
    `error: sandbox needs Node 20 (from 20.18.1) or 22.3 and later, and this is Node ${process.versions.node}`,
  );
  console.error("  Get a current one from https://nodejs.org/en/download, or with a version manager such as nvm.");
  process.exit(1);
}
