# Squid's helper for the source of a request. Each line is an address; the answer is OK if a member is linked from it.
use strict;
use warnings;
$| = 1;

sub is_member {
    my ($address) = @_;
    return 0 if !defined $address || $address eq '127.0.0.1';
    # After the proxy has restarted, a member's request may arrive just before its new link does.
    for (1 .. 60) {
        return 1 if -e "/run/proxy/members/$address";
        select undef, undef, undef, 0.05;
    }
    return 0;
}

while (my $line = <STDIN>) {
    my ($address) = $line =~ /\A(\d+\.\d+\.\d+\.\d+)\s/;
    print is_member($address) ? "OK\n" : "ERR\n";
}
