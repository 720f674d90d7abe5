# Proves that NetworkPolicies are enforced for this pod. One process in the proxy's pod listens on two ports, and that
# pod's policy admits us to both. Ours allows only the first. So the wall stands if the first answers and the second
# does not. Exits 2 if the second keeps answering, and 3 if the first never does.
use strict;
use warnings;
use IO::Socket::INET;

my ($ALLOWED, $FORBIDDEN) = (3129, 3130);
# A network plugin may apply a policy some time after the pod has started.
my $OPEN_SECONDS = 20;
my $SILENT_SECONDS = 120;
my $PROOFS = 2;

sub answers {
    return defined IO::Socket::INET->new(PeerHost => 'proxy', PeerPort => $_[0], Timeout => 0.25);
}

sub refuse {
    my ($status, $why) = @_;
    print STDERR "$why\n";
    exit $status;
}

my ($proofs, $heard_at, $open_since) = (0, time);
while (1) {
    # A silence counts only between two answers, so that a proxy that is starting or stopping proves nothing.
    if (!answers($ALLOWED)) {
        $proofs = 0;
        refuse 3, "The proxy has not answered for $SILENT_SECONDS seconds." if time - $heard_at > $SILENT_SECONDS;
        select undef, undef, undef, 0.05;
        next;
    }
    $heard_at = time;
    exit 0 if $proofs == $PROOFS;
    if (!answers($FORBIDDEN)) {
        $proofs++;
        next;
    }
    $proofs = 0;
    $open_since //= time;
    if (time - $open_since > $OPEN_SECONDS) {
        refuse 2, "For $OPEN_SECONDS seconds the pod reached port $FORBIDDEN of the proxy, which its NetworkPolicy forbids.";
    }
    select undef, undef, undef, 0.1;
}
