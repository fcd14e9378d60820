import { type Fields, fieldsOf, isFields, listOf, textOf } from './documents';

export const isTemplate = ({ apiVersion, kind }: Fields) =>
  kind === 'Template' && (apiVersion === 'v1' || String(apiVersion).startsWith('template.openshift.io/'));

const REFERENCE = /\$\{\{(\w+)\}\}|\$\{(\w+)\}/g;
const JSON_REFERENCE = /^\$\{\{\w+\}\}$/;

export interface ProcessedObject {
  object: Fields;
  /** The parameters that it uses and that must be given, or are generated at random. */
  unset: string[];
}

function asJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // OpenShift too keeps it as a string.
    return text;
  }
}

/** A Template's objects as `oc process` gives them. Undefined if the values would make it larger than `maxBytes`. */
export function processTemplate(
  template: Fields,
  given: Readonly<Record<string, string>>,
  maxBytes: number,
): ProcessedObject[] | undefined {
  const values = new Map(
    listOf(template.parameters)
      .map(fieldsOf)
      .map(({ name, value, required, generate }) => {
        const chosen = Object.hasOwn(given, String(name)) ? given[String(name)] : textOf(String(value ?? ''));
        return [String(name), chosen ?? (required || generate ? undefined : '')];
      }),
  );
  let budget = maxBytes;

  const processed = listOf(template.objects).map((written) => {
    const unset = new Set<string>();
    const fillText = (text: string) =>
      text.replace(REFERENCE, (reference, inJson?: string, inText?: string) => {
        const name = inJson ?? inText ?? '';
        const value = values.get(name);
        if (value === undefined && values.has(name)) unset.add(name);
        budget -= value?.length ?? 0;
        return budget < 0 ? '' : (value ?? reference);
      });
    const fill = (node: unknown): unknown => {
      if (typeof node === 'string') return JSON_REFERENCE.test(node) ? asJson(fillText(node)) : fillText(node);
      if (Array.isArray(node)) return node.map(fill);
      if (!isFields(node)) return node;
      return Object.fromEntries(Object.entries(node).map(([key, child]) => [fillText(key), fill(child)]));
    };
    const object = fieldsOf(fill(written));
    if (isFields(template.labels)) {
      const metadata = fieldsOf(object.metadata);
      object.metadata = { ...metadata, labels: { ...fieldsOf(metadata.labels), ...fieldsOf(fill(template.labels)) } };
    }
    return { object, unset: [...unset] };
  });
  return budget < 0 ? undefined : processed;
}
