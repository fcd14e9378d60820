import { type BindingSubject, describeRef, type PolicyRule } from '../../rbac/objects';
import { describeRule } from '../../rbac/rules';

const decimal = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

/** Seconds for as long as they are readable, since a period is recognised by its digits: "198.8 s". */
export function describeSeconds(seconds: number): string {
  if (seconds < 0.1) return `${decimal.format(seconds * 1000)} ms`;
  if (seconds < 600) return `${decimal.format(seconds)} s`;
  return seconds < 7200 ? `${decimal.format(seconds / 60)} min` : `${decimal.format(seconds / 3600)} h`;
}

/** A field's value, one line for each item of a list. */
export function describeValue(field: string, value: unknown): string[] {
  if (value == null || (Array.isArray(value) && value.length === 0)) return ['(none)'];
  if (field === 'subjects') return (value as BindingSubject[]).map(describeRef);
  if (field === 'rules') return (value as PolicyRule[]).map(describeRule);
  return [value].flat().map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
}
