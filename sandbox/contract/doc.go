// Package contract is one suite of tests for what OpenStack's APIs do. It keeps cloudsim honest, by passing against
// both it and a real cloud. Where the two differ, the real cloud is right.
//
// Plain go test uses cloudsim. A real cloud is used only when KUBESTEAD_TEST_CLOUD names an entry of clouds.yaml:
//
//	KUBESTEAD_TEST_CLOUD=NAME go test -count=1 -timeout=30m ./sandbox/contract
//
// The entry should be an ordinary member with a password, under the default policies. The suite makes small servers,
// volumes and balancers, gives them names that start with "contract-", and deletes them again. It changes no quota
// and uses none up. A test skips when the cloud lacks what it is about.
package contract
