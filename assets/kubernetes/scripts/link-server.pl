# Each member's runner keeps one connection to this server, and starts it with the sandbox's pass. For as long as it
# lasts, Squid serves that member's address, and the member gets its own lines of the access log.
# The second port serves nothing. It is the one that a member's gate must fail to reach.
use strict;
use warnings;
use IO::Select;
use IO::Socket::INET;
use Socket qw(IPPROTO_TCP SOL_SOCKET SO_KEEPALIVE TCP_KEEPIDLE TCP_KEEPINTVL TCP_NODELAY);

my ($LINK_PORT, $FORBIDDEN_PORT) = (3129, 3130);
my ($LOG, $MEMBERS) = ('/var/log/proxy/access.log', '/run/proxy/members');
my ($PASS_SECONDS, $MOST_STRANGERS, $MOST_UNSENT) = (5, 256, 1 << 20);
$SIG{PIPE} = 'IGNORE';

open my $pass_file, '<', '/etc/sandbox-pass/pass' or die "cannot read the pass: $!\n";
my $pass = <$pass_file> . "\n";

sub listen_on {
    return IO::Socket::INET->new(LocalPort => $_[0], Listen => 512, ReuseAddr => 1, Blocking => 0)
        // die "cannot listen on port $_[0]: $!\n";
}
# The gate takes an answer on the first port to mean that the second is open, so the second is opened first.
my $forbidden = listen_on($FORBIDDEN_PORT);
my $server = listen_on($LINK_PORT);
my $sockets = IO::Select->new($forbidden, $server);
my %peers;

sub members_at { return grep { $_->{is_member} && $_->{address} eq $_[0] } values %peers }

sub greet {
    my $socket = $server->accept // return;
    my $address = $socket->peerhost // return;
    return if (grep { !$_->{is_member} } values %peers) >= $MOST_STRANGERS;
    $socket->blocking(0);
    # A pod that is deleted may close no connection, and its address may go to another.
    $socket->setsockopt(SOL_SOCKET, SO_KEEPALIVE, 1);
    $socket->setsockopt(IPPROTO_TCP, $_, 1) for TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_NODELAY;
    $peers{$socket} = { socket => $socket, address => $address, since => time, heard => '', unsent => '' };
    $sockets->add($socket);
}

sub drop {
    my ($peer) = @_;
    $sockets->remove($peer->{socket});
    delete $peers{ $peer->{socket} };
    unlink "$MEMBERS/$peer->{address}" if !members_at($peer->{address});
}

sub hear {
    my ($peer) = @_;
    my $missing = length($pass) - length $peer->{heard};
    return drop($peer) if !$missing || !sysread $peer->{socket}, $peer->{heard}, $missing, length $peer->{heard};
    return if length $peer->{heard} < length $pass;
    # Every byte is compared, so the time tells nothing.
    return drop($peer) if unpack '%32C*', $peer->{heard} ^ $pass;
    open my $mark, '>', "$MEMBERS/$peer->{address}" or die "cannot admit a member: $!\n";
    $peer->{is_member} = 1;
}

my ($log, $begun) = (undef, '');
if (open my $earlier, '<', $LOG) {
    sysseek $earlier, 0, 2;
    $log = $earlier;
}

sub pass_on_log {
    my $inode = (stat $LOG)[1];
    while ($log && sysread $log, $begun, 65536, length $begun) {
        while ($begun =~ s/\A(.*\n)//) {
            my $line = $1;
            my ($address) = $line =~ /"client":"([\d.]+)"\}$/ or next;
            for my $member (members_at($address)) {
                $member->{unsent} .= $line if length $member->{unsent} < $MOST_UNSENT;
            }
        }
    }
    # A full log is renamed, and begun again.
    if ($inode && !($log && $inode == (stat $log)[1]) && open my $next, '<', $LOG) { $log = $next }
}

while (1) {
    for my $socket ($sockets->can_read(0.05)) {
        if    ($socket == $forbidden) { $forbidden->accept }
        elsif ($socket == $server)    { greet() }
        else                          { hear($peers{$socket}) }
    }
    pass_on_log();
    for my $peer (map { $peers{$_} } keys %peers) {
        if (!$peer->{is_member}) { drop($peer) if time - $peer->{since} > $PASS_SECONDS }
        elsif ($peer->{unsent} ne '') { substr $peer->{unsent}, 0, syswrite($peer->{socket}, $peer->{unsent}) // 0, '' }
    }
}
