#!/usr/bin/env node
import { existsSync } from 'node:fs';

// Node.js keeps quiet about deprecated calls inside node_modules, but cannot tell that a bundled library is one.
process.noDeprecation ||= true;

const main = new URL('../dist/main.js', import.meta.url);
if (existsSync(main)) {
  await import(main.href);
} else {
  console.error('rolecall: this copy was never built. Run "npm run build" in it, or install without --ignore-scripts.');
  process.exitCode = 2;
}
