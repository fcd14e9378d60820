// Preloaded into Rolecall, so that it finds a pod's service account files in POD_FILES without being in a pod.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

for (const name of ['accessSync', 'existsSync', 'readFileSync']) {
  const real = fs[name];
  fs[name] = (file, ...rest) =>
    real(typeof file === 'string' ? file.replace(MOUNT, process.env.POD_FILES) : file, ...rest);
}
syncBuiltinESMExports();
