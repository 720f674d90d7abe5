# For a pod that has no proxy to prove its wall against. A network plugin may apply a policy some time after the pod has
# started, so this waits until the API server, which any pod without a wall can reach, is silent. Exits 2 if it never is.
use strict;
use warnings;
use IO::Socket::INET;

my %server = (PeerHost => $ENV{KUBERNETES_SERVICE_HOST}, PeerPort => $ENV{KUBERNETES_SERVICE_PORT});
my $deadline = time + 10;
while (IO::Socket::INET->new(%server, Timeout => 0.25)) {
    exit 2 if time > $deadline;
    select undef, undef, undef, 0.1;
}
