apiVersion: v2
name: rolecall
description: The flight recorder for Kubernetes and OpenShift access
type: application
version: 0.1.0
appVersion: 0.1.0
# Viewers are identified by SelfSubjectReview, which is stable from 1.28.
kubeVersion: ">=1.28.0-0"
