import { groupBy } from '../../collections';
import { rulesOf } from '../../history/step';
import { isLoss, type Warning } from '../../manifests/documents';
import type { Manifest } from '../../manifests/manifest-reader';
import { DEFAULT_NAMESPACE } from '../../manifests/normalize';
import { installOperator, type Manifests } from '../../manifests/read-manifests';
import { Problem } from '../../problem';
import { asManifest, toYamlDocuments } from '../../rbac/authoring';
import { countAtoms } from '../../rbac/coverage';
import type { ApiResource } from '../../rbac/discovery';
import { RBAC_KINDS } from '../../rbac/kinds';
import { describeRef, isBinding, type ObjectRef, refKey, refOf, roleRefOf } from '../../rbac/objects';
import { effectOf, propose } from '../../rbac/proposal';
import { Snapshot } from '../../rbac/snapshot';
import type { Identity } from '../../rbac/subjects';
import { capitalize, compareText, count } from '../../wording';
import { type Finding, findingOn, SEVERITIES } from './finding';
import { isOutdated, loopFindings, validityFindings, versionFindings } from './form';
import { idleFindings } from './idle-rules';
import { checkInstallModes } from './install-modes';
import { describeRefusedWrite, refusedOthers, refusedWrites } from './writes';

const MAX_OBJECTS = 5000;
/** Rules multiply: groups × resources × verbs × names. All of OpenShift's default roles come to under 20,000. */
const MAX_PERMISSIONS = 250_000;

export interface CheckOptions {
  /** Absent: the manifests are checked alone. */
  cluster?: Snapshot;
  /** A whole kind of role or binding is unknown in it. */
  isPartial?: boolean;
  served: readonly ApiResource[];
  /** Who would apply them. */
  writer?: Identity;
  namespace?: string;
}

function refuseExcess(manifests: readonly Manifest[]) {
  const permissions = countAtoms(manifests.flatMap(({ object }) => rulesOf(object)));
  if (manifests.length <= MAX_OBJECTS && permissions <= MAX_PERMISSIONS) return;
  const limits = `${count(MAX_OBJECTS, 'object')} and ${count(MAX_PERMISSIONS, 'single permission')}`;
  throw new Problem(
    413,
    'Too large',
    `One check takes up to ${limits}. Check fewer at once, or import them and compare.`,
  );
}

function findingOfWarning(warning: Warning): Finding {
  const { file, line = 1 } = warning;
  const message = capitalize(warning.message);
  if (warning.code === 'unknown-field') {
    const outcome = 'kubectl refuses the object; a lenient client stores it without.';
    return { code: 'unknown-field', severity: 'error', message: `${message} ${outcome}`, file, line };
  }
  if (isLoss(warning))
    return { code: warning.code === 'invalid' ? 'invalid' : 'unreadable', severity: 'error', message, file, line };
  return {
    code: 'read-with-doubt',
    severity: warning.code === 'missing-separator' ? 'error' : 'warning',
    message,
    file,
    line,
  };
}

function roleRefFindings(manifest: Manifest, before: Snapshot): Finding[] {
  const { object } = manifest;
  const stored = before.get(refOf(object));
  if (!isBinding(object) || !stored || !isBinding(stored)) return [];
  const [from, to] = [stored, object].map((binding) => describeRef(roleRefOf(binding)));
  const predicate = `changes roleRef from ${from} to ${to}, which the API server refuses. Delete the binding first.`;
  return from === to ? [] : [findingOn(manifest, 'changed-role-ref', 'error', predicate)];
}

const DEFAULT_ROLE = /^(system:.*|cluster-admin|admin|edit|view|extension-apiserver-authentication-reader)$/;

/** Whether the real cluster may have a role that its record lacks. One without cluster-admin lacks the built-in roles. */
const mayExistUnseen = ({ name }: Pick<ObjectRef, 'name'>, { cluster, isPartial }: CheckOptions) =>
  isPartial || (DEFAULT_ROLE.test(name) && !cluster?.get({ kind: 'ClusterRole', name: 'cluster-admin' }));

function missingRoleFindings(
  manifest: Manifest,
  after: Snapshot,
  intended: Snapshot,
  options: CheckOptions,
): Finding[] {
  const { object } = manifest;
  if (!isBinding(object) || after.roleOf(object)) return [];
  const on = (severity: Finding['severity'], why: string) => [
    findingOn(manifest, 'missing-role', severity, `refers to ${describeRef(roleRefOf(object))}, ${why}.`),
  ];
  if (intended.roleOf(object)) return on('warning', 'whose own manifest would fail, so it would grant nothing');
  if (options.cluster) {
    const place = mayExistUnseen(object.roleRef, options) ? 'the known part of the cluster' : 'the cluster';
    return on('warning', `which is neither in ${place} nor among the manifests`);
  }
  return DEFAULT_ROLE.test(object.roleRef.name) ? [] : on('note', 'which is not among the manifests');
}

const duplicateFindings = (manifests: readonly Manifest[]) =>
  [...groupBy(manifests, ({ object }) => refKey(refOf(object))).values()].flatMap(([first, ...again]) =>
    again.map((manifest) =>
      findingOn(manifest, 'duplicate', 'warning', `replaces the one at ${first?.file}:${first?.line}.`),
    ),
  );

export const bySeverityAndPlace = (a: Finding, b: Finding) =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || compareText(a.file, b.file) || a.line - b.line;

/** What applying these manifests would do. An object that would fail grants nothing in `access`. */
export function checkManifests({ manifests, operators, others, warnings }: Manifests, options: CheckOptions) {
  const { cluster, served, writer, namespace } = options;
  const before = cluster ?? Snapshot.empty;
  const ofOperators = operators.map((operator) => installOperator(operator, { mode: 'OwnNamespace', namespace }));
  refuseExcess([...manifests, ...ofOperators.flatMap((installed) => installed.manifests)]);

  const read = [...warnings, ...ofOperators.flatMap((installed) => installed.warnings)].map(findingOfWarning);
  const placeOf = ({ file, line }: Pick<Finding, 'file' | 'line'>) => `${file}:${line}`;
  const withUnknownFields = new Set(read.filter(({ code }) => code === 'unknown-field').map(placeOf));
  const skipped = read.filter(({ code }) => code === 'invalid').length;
  const faults = new Map(
    manifests.map((it) => [
      it,
      [...versionFindings(it, served), ...validityFindings(it), ...roleRefFindings(it, before)],
    ]),
  );
  const passing = () =>
    manifests.filter(
      (it) => !withUnknownFields.has(placeOf(it)) && !faults.get(it)?.some(({ severity }) => severity === 'error'),
    );
  const acceptable = passing();
  for (const refusal of writer ? refusedWrites(before, writer, acceptable) : []) {
    const { manifest, verdict } = refusal;
    if (verdict.because === 'missing-role' && mayExistUnseen(verdict.role, options)) {
      const doubt = `would be refused to this writer unless it holds the rules of ${describeRef(verdict.role)}, which are not known here.`;
      faults.get(manifest)?.push(findingOn(manifest, 'refused', 'warning', doubt));
      continue;
    }
    const finding = findingOn(
      manifest,
      'refused',
      'error',
      `would be refused to this writer: ${describeRefusedWrite(refusal)}.`,
    );
    faults
      .get(manifest)
      ?.push({ ...finding, missingRules: verdict.because === 'escalation' ? verdict.missing : undefined });
  }
  const objectsOf = (some: readonly Manifest[]) => some.map(({ object }) => object);
  const applied = passing();
  const proposal = propose(before, objectsOf(applied));
  const intended = propose(before, objectsOf(manifests));
  const modes = operators.map((operator) => checkInstallModes(operator, acceptable, cluster, before, namespace));
  const refusedElse = writer
    ? refusedOthers(proposal.after, writer, others, served, namespace ?? DEFAULT_NAMESPACE)
    : [];

  const findings = [
    ...read,
    ...[...faults.values()].flat(),
    ...refusedElse,
    ...applied.flatMap((manifest) => missingRoleFindings(manifest, proposal.after, intended.after, options)),
    ...manifests.flatMap(loopFindings),
    ...[...manifests, ...ofOperators.flatMap((installed) => installed.manifests)].flatMap((it) =>
      idleFindings(it, intended.after, served),
    ),
    ...duplicateFindings(manifests),
    ...modes.flatMap((mode) => mode.findings),
  ];
  const rbac = objectsOf(manifests).filter(({ kind }) => RBAC_KINDS.includes(kind));
  return {
    findings: findings.sort(bySeverityAndPlace),
    objects: manifests.length + operators.length + others.length + skipped,
    failing: manifests.length - applied.length + refusedElse.length + skipped,
    applied,
    proposal,
    access: effectOf(before, proposal),
    /** Bindings whose role may exist somewhere that this check cannot see. */
    unresolved: objectsOf(applied).filter((it) => isBinding(it) && it.subjects?.length && !intended.after.roleOf(it))
      .length,
    converted: manifests.some(isOutdated)
      ? { yaml: toYamlDocuments(rbac.map(asManifest)), access: effectOf(before, intended) }
      : undefined,
    installModes: modes.flatMap(({ reports }) => reports),
  };
}
