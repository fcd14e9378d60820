import { tool } from './tools';

/** Installing here keeps a first download out of any test's time limit, and out of two workers at once. */
export default function installControlPlane() {
  for (const name of ['etcd', 'etcdctl', 'kube-apiserver', 'kube-controller-manager', 'kubectl']) tool(name);
}
