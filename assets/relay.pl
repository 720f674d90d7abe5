# Joins an exec's stdin and stdout to the runner's socket, whose path is the argument. The controller starts this once
# for each command. Perl is part of every Debian, starts in a tenth of Node's time, and needs no thread.
use strict;
use Errno qw(EAGAIN ECONNREFUSED ENOENT);
use Fcntl qw(F_SETFL O_NONBLOCK);
use Socket qw(AF_UNIX SHUT_WR SOCK_STREAM pack_sockaddr_un);

my $CHUNK = 256 * 1024;
my ($path) = $ARGV[0] =~ m{^(/.*)};
my $runner;
$0 = "sandbox-relay";

# The container may have started a moment ago.
for (my $deadline = time + 120; ; select undef, undef, undef, 0.005) {
  socket $runner, AF_UNIX, SOCK_STREAM, 0 or die "cannot make a socket: $!\n";
  last if connect $runner, pack_sockaddr_un $path;
  die "cannot reach the runner: $!\n" if ($! != ENOENT && $! != ECONNREFUSED) || time > $deadline;
}

# A runner that has stopped reading may still have an answer.
$SIG{PIPE} = 'IGNORE';
fcntl $runner, F_SETFL, O_NONBLOCK or die "cannot set up the socket: $!\n";
binmode $_ for *STDIN, *STDOUT, $runner;
local $| = 1;
my ($unsent, $is_sending) = ('', 1);

for (;;) {
  my ($readable, $writable) = ('', '');
  vec($readable, fileno $runner, 1) = 1;
  vec($readable, fileno STDIN, 1) = 1 if $is_sending && $unsent eq '';
  vec($writable, fileno $runner, 1) = 1 if $unsent ne '';
  next if select($readable, $writable, undef, undef) < 0;

  if (vec $readable, fileno $runner, 1) {
    sysread $runner, my $answer, $CHUNK or exit;
    # An exec outlives its client, so a closed stdout is how it learns that nobody reads.
    print $answer or exit;
  }
  if (vec $readable, fileno STDIN, 1) {
    $is_sending = sysread STDIN, $unsent, $CHUNK or shutdown $runner, SHUT_WR;
  }
  if ($unsent ne '') {
    my $sent = syswrite $runner, $unsent;
    if (defined $sent) { substr $unsent, 0, $sent, '' }
    elsif ($! != EAGAIN) { $unsent = '' }
  }
}
