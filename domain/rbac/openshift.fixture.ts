export const openShiftGroup = (name, users) => ({
  apiVersion: 'user.openshift.io/v1',
  kind: 'Group',
  metadata: { name },
  users,
});

export const scc = (name, users, groups) => ({
  apiVersion: 'security.openshift.io/v1',
  kind: 'SecurityContextConstraints',
  metadata: { name },
  users,
  groups,
});
