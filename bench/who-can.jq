# The baseline: who may $verb the core resource $resource in any namespace, from kubectl's List of the four RBAC kinds.
def holds($value): any(.[]?; . == $value or . == "*");
def allows: any(.rules[]?;
  (.verbs | holds($verb)) and (.apiGroups | holds("")) and (.resources | holds($resource)));

(reduce (.items[] | select(allows)) as $role ({};
  .["\($role.metadata.namespace // "")/\($role.metadata.name)"] = true)) as $allowing
| [ .items[]
    | select(.roleRef and $allowing["\(if .roleRef.kind == "Role" then .metadata.namespace else "" end)/\(.roleRef.name)"])
    | .subjects[]?
    | [.kind, .namespace // empty, .name]
    | join("/") ]
| unique
