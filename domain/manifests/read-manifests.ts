import type { Warning } from './documents';
import { JsonSplitter, looksLikeJson } from './json-splitter';
import {
  type Manifest,
  type ManifestListener,
  ManifestReader,
  type OtherObject,
  type ReadOptions,
} from './manifest-reader';
import { type Installation, type Operator, objectsOfOperator } from './operator';
import { describeUnusable } from './unusable';
import { YamlSplitter } from './yaml-splitter';

export interface Manifests {
  manifests: Manifest[];
  /** Not among `manifests` until `installOperator` is given an install mode. */
  operators: Operator[];
  others: OtherObject[];
  warnings: Warning[];
}

function collect(read: (listener: ManifestListener) => void): Manifests {
  const found: Manifests = { manifests: [], operators: [], others: [], warnings: [] };
  read({
    manifest: (manifest) => found.manifests.push(manifest),
    operator: (operator) => found.operators.push(operator),
    other: (other) => found.others.push(other),
    warning: (warning) => found.warnings.push(warning),
  });
  return found;
}

/** Reads YAML or JSON. Bad input never throws: what cannot be read becomes a warning, and the rest is kept. */
export const readManifests = (text: string, file: string, options?: ReadOptions): Manifests =>
  collect((listener) => {
    const unusable = describeUnusable(text.slice(0, 4096));
    if (unusable) return listener.warning({ code: 'unreadable', file, message: unusable });
    const reader = new ManifestReader(file, listener, options);
    const splitter = looksLikeJson(text.slice(0, 65_536)) ? new JsonSplitter(reader) : new YamlSplitter(reader);
    splitter.push(text);
    splitter.end();
  });

/** The service accounts, roles and bindings that OLM would make for an operator. */
export function installOperator(operator: Operator, installation: Installation): Manifests {
  const { file, line, name, original } = operator;
  const container = { apiVersion: String(original.apiVersion), kind: 'ClusterServiceVersion', name };
  const found = collect((listener) =>
    new ManifestReader(file, listener).document({ value: objectsOfOperator(operator, installation), line }),
  );
  return { ...found, manifests: found.manifests.map((manifest) => ({ ...manifest, container })) };
}
