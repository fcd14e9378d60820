import { getOrAdd, groupBy } from '../collections';
import type { Kind } from './kinds';
import { type Binding, type KubeObject, type ObjectOf, type ObjectRef, refKey, roleRefOf } from './objects';
import { subjectKey, subjectsOf } from './subjects';

/** The objects of one namespace, or the cluster-scoped ones. Indexes are built on first use. */
export class Scope {
  #bindingsBySubject: Map<string, Binding[]> | undefined;
  #bindingsByRole: Map<string, Binding[]> | undefined;

  constructor(private readonly byKind: ReadonlyMap<Kind, ReadonlyMap<string, KubeObject>> = new Map()) {}

  get isEmpty(): boolean {
    return [...this.byKind.values()].every((objects) => objects.size === 0);
  }

  get<K extends Kind>(kind: K, name: string): ObjectOf<K> | undefined {
    return this.byKind.get(kind)?.get(name) as ObjectOf<K> | undefined;
  }

  all<K extends Kind>(kind: K): ObjectOf<K>[] {
    return [...(this.byKind.get(kind)?.values() ?? [])] as ObjectOf<K>[];
  }

  count(kind: Kind): number {
    return this.byKind.get(kind)?.size ?? 0;
  }

  bindings(): Binding[] {
    return this.all(this.byKind.has('ClusterRoleBinding') ? 'ClusterRoleBinding' : 'RoleBinding');
  }

  bindingsNaming(key: string): readonly Binding[] {
    if (!this.#bindingsBySubject) {
      const index = new Map<string, Binding[]>();
      for (const binding of this.bindings()) {
        for (const subject of subjectsOf(binding)) getOrAdd(index, subjectKey(subject), () => []).push(binding);
      }
      this.#bindingsBySubject = index;
    }
    return this.#bindingsBySubject.get(key) ?? [];
  }

  bindingsTo(role: ObjectRef): readonly Binding[] {
    this.#bindingsByRole ??= groupBy(this.bindings(), (binding) => refKey(roleRefOf(binding)));
    return this.#bindingsByRole.get(refKey(role)) ?? [];
  }

  with(edits: readonly Edit[]): Scope {
    const byKind = new Map(this.byKind);
    for (const [kind, ofKind] of groupBy(edits, ({ ref }) => ref.kind)) {
      const objects = new Map(byKind.get(kind));
      for (const { ref, object } of ofKind) {
        if (object) objects.set(ref.name, object);
        else objects.delete(ref.name);
      }
      byKind.set(kind, objects);
    }
    return new Scope(byKind);
  }

  only(keeps: (kind: Kind) => boolean): Scope {
    const kept = [...this.byKind].filter(([kind]) => keeps(kind));
    return kept.length === this.byKind.size ? this : new Scope(new Map(kept));
  }
}

/** Puts `object` under `ref`, or removes what is there. */
export interface Edit {
  ref: ObjectRef;
  object?: KubeObject;
}
