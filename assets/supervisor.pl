# The first process of a service's container. It starts the image's own command, starts it again when it dies, and puts
# the container's files back as they were, so that none of this needs the engine. It runs on a copy of the member's
# Perl, and so needs nothing of the image, and can use no module.
#
# The arguments are NAME=VALUE, and a list repeats its name. A caller sends one line: start, reset or status. The answer
# has a line each for the phase, the number of restarts, whether there is data of an earlier start, and the cause of a
# failure. The end of the output follows.
use strict;

my ($AF_INET, $SOCK_STREAM, $SOL_SOCKET, $SO_REUSEADDR, $WNOHANG) = (2, 1, 1, 2, 1);
my $OWN = '/.sandbox-state';
# The first file lists the container's files before any start. The second exists once a start has succeeded on them.
my ($LISTING, $INITIALIZED) = ("$OWN/listing", "$OWN/initialized");
my $NOT_THE_SERVICES = qr{^/(proc|sys|dev|\.sandbox|\.sandbox-state|etc/(hosts|hostname|resolv\.conf))$};
my $PROGRAMS = qr{^/(usr|lib\w*|bin|sbin|opt|nix|var/lib/(dpkg|rpm))/};
my ($TAIL_BYTES, $STOP_SECONDS, $SETTLE_SECONDS, $GUESS_SECONDS) = (4000, 8, 10, 60);

my %given = map { $_ => [] } qw(control user command health timeout port guessed folder file sent ends);
/^(\w+)=(.*)/s and push @{ $given{$1} }, $2 for @ARGV;
my ($control, $user, $timeout, $sent, $ends) = map { $given{$_}[0] } qw(control user timeout sent ends);
delete $ENV{PERL_SKIP_LOCALE_INIT};
$| = 1;

# The container's files

sub slurp { open my $file, '<:raw', $_[0] or return ''; local $/; return scalar <$file> }

sub write_whole {
  my ($path, $content) = @_;
  open my $file, '>:raw', "$path.part" or die "cannot write $path: $!\n";
  print $file $content;
  close $file and rename "$path.part", $path or die "cannot write $path: $!\n";
}

sub copy {
  my ($from, $to) = @_;
  open my $source, '<:raw', $from or die "cannot read $from: $!\n";
  open my $target, '>:raw', $to or die "cannot write $to: $!\n";
  while (read $source, my $chunk, 1 << 20) { print $target $chunk }
  close $target or die "cannot write $to: $!\n";
}

sub children {
  opendir my $folder, "$_[0]/" or return;
  return map { "$_[0]/$_" } grep { !/^\.\.?\z/ } readdir $folder;
}

sub remove {
  my ($path) = @_;
  lstat $path or return;
  if (!-d _) { unlink $path or die "cannot remove $path: $!\n"; return }
  remove($_) for children($path);
  rmdir $path or die "cannot remove $path: $!\n";
}

sub make_folder {
  my ($path) = @_;
  return if $path eq '' || -d $path;
  make_folder($path =~ s{/[^/]*\z}{}r);
  mkdir $path, 0755 or die "cannot make the folder $path: $!\n";
}

# Calls the function for each path, parents first, with its kind, mode, owner and content. It enters a folder on true.
sub walk {
  my ($visit, @paths) = @_;
  for my $path (grep { !/$NOT_THE_SERVICES/ } @paths) {
    my ($mode, $uid, $gid, $size, $time) = (lstat $path)[2, 4, 5, 7, 9];
    my $kind = -l _ ? 'link' : -d _ ? 'folder' : -f _ ? 'file' : 'other';
    my $content = $kind eq 'link' ? readlink $path : $kind eq 'file' ? "$time $size" : '';
    walk($visit, children($path)) if $visit->($path, $kind, $mode & 07777, $uid, $gid, $content) && $kind eq 'folder';
  }
}

# Puts a file or folder of the repository at a path. As a mount would, it hides what the image has there.
sub place {
  my ($from, $to) = @_;
  if (-d $from) {
    remove($_) for children($to);
    make_folder($to);
    place($_, $to . substr $_, length $from) for children($from);
    return;
  }
  remove($to);
  make_folder($to =~ s{/[^/]*\z}{}r);
  copy($from, $to);
  chmod +(stat $from)[2] & 0100 ? 0555 : 0444, $to;
}

# Lists every path, and keeps a copy of each file that is not part of a program.
sub save_files {
  my ($uid, $gid) = account();
  for my $folder (grep { !-d } @{ $given{folder} }) { make_folder($folder); chown $uid, $gid, $folder }
  place("$sent/$_", $given{file}[$_]) for 0 .. $#{ $given{file} };
  make_folder($OWN);
  chmod 0700, $OWN;
  my @data = (@{ $given{folder} }, @{ $given{file} });
  my ($listing, $copies) = ('', 0);
  my $save = sub {
    my ($path, $kind, $mode) = @_;
    my $is_saved = $kind eq 'file' && ($path !~ $PROGRAMS && !($mode & 0111) || grep { index("$path/", "$_/") == 0 } @data);
    copy($path, "$OWN/" . ++$copies) if $is_saved;
    $listing .= join("\0", @_, $is_saved ? $copies : 0) . "\0";
    return 1;
  };
  walk($save, children(''));
  write_whole($LISTING, $listing);
}

# Removes every path that is not listed, and brings back each listed one that has changed or gone.
sub restore_files {
  my @fields = split /\0/, slurp($LISTING);
  my (@listed, %listed, %found);
  push @listed, [splice @fields, 0, 7] while @fields;
  $listed{ $_->[0] } = $_ for @listed;
  my $prune = sub {
    my ($path, $kind) = @_;
    return $found{$path} = "@_[2 .. 5]" if $listed{$path} && $listed{$path}[1] eq $kind;
    remove($path);
    return 0;
  };
  walk($prune, children(''), children('/dev/shm'));
  for (@listed) {
    my ($path, $kind, $mode, $uid, $gid, $content, $copy) = @$_;
    next if $found{$path} eq "$mode $uid $gid $content" || ($kind =~ /file|other/ && !$copy);
    remove($path) if $kind ne 'folder';
    if ($kind eq 'link') { symlink $content, $path or die "cannot make the link $path: $!\n"; next }
    if ($kind eq 'folder') { make_folder($path) }
    else { copy("$OWN/$copy", $path); utime +($content =~ /^(\S+)/) x 2, $path }
    chown $uid, $gid, $path;
    chmod $mode, $path;
  }
}

# The service's processes

# The phases are idle, starting, listening and ready, or else completed or failed.
my ($phase, $restarts, $cause) = ('idle', 0, '');
my ($server, $started, $is_server, $health_check, $checked, %older_listeners);

# The user's id, group, home folder and further groups, found as an engine finds them.
sub account {
  my ($name, $group) = split /:/, $user || '0';
  my ($users, $groups) = map { [map { [split /:/] } split /\n/, slurp($_)] } '/etc/passwd', '/etc/group';
  my ($entry) = grep { $_->[0] eq $name || $_->[2] eq $name } @$users;
  die "the image has no user $name\n" if !$entry && $name =~ /\D/;
  my ($login, undef, $uid, $gid, undef, $home) = @{ $entry || ['', '', $name, 0, '', '/'] };
  return ($uid, $gid, $home, map { $_->[2] } grep { ",$_->[3]," =~ /,\Q$login\E,/ && $entry } @$groups) if $group eq '';
  ($gid) = $group =~ /\D/ ? map { $_->[2] } grep { $_->[0] eq $group } @$groups : $group;
  die "the image has no group $group\n" if !defined $gid;
  return ($uid, $gid, $home);
}

sub open_output {
  pipe my $reader, my $writer or die "cannot make a pipe: $!\n";
  # A server that has dropped to its own user may still open /dev/stdout.
  chmod 0666, $writer;
  return { reader => $reader, writer => $writer, tail => '' };
}
my ($server_output, $health_output) = (open_output(), open_output());

sub spawn {
  my ($output, @argv) = @_;
  my ($uid, $gid, $home, @groups) = account();
  my $pid = fork // die "cannot start a process: $!\n";
  return $pid if $pid;
  setpgrp;
  $SIG{PIPE} = 'DEFAULT';
  open STDOUT, '>&', $output->{writer};
  open STDERR, '>&', $output->{writer};
  $ENV{HOME} = $home if $ENV{HOME} =~ m{^(/root|/)?\z};
  ($(, $)) = ($gid, "$gid $gid @groups");
  ($<, $>) = ($uid, $uid);
  exec { $argv[0] } @argv if $< == $uid && $> == $uid;
  print STDERR "cannot run $argv[0] as user $uid: $!\n";
  exit 127;
}

sub pause { select undef, undef, undef, $_[0] }

sub is_readable {
  my ($seconds, @handles) = @_;
  my $bits = '';
  vec($bits, fileno $_, 1) = 1 for @handles;
  return select($bits, undef, undef, $seconds) > 0;
}

sub read_output {
  for my $output ($server_output, $health_output) {
    next if !is_readable(0, $output->{reader});
    sysread $output->{reader}, my $chunk, 1 << 16;
    $output->{tail} .= $chunk;
    substr $output->{tail}, 0, -$TAIL_BYTES, '' if length $output->{tail} > $TAIL_BYTES;
    print $chunk if $output == $server_output;
  }
}

# The port of each listening socket, by its inode. An image's script may first run a server on the loopback address, for
# its init scripts, and that one does not count.
sub listeners {
  my ($sockets, %ports) = slurp('/proc/net/tcp') . slurp('/proc/net/tcp6');
  while ($sockets =~ /^ *\d+: (\w+):(\w+) \S+ 0A(?: +\S+){5} +(\d+)/mg) {
    my ($address, $port, $inode) = ($1, hex $2, $3);
    $ports{$inode} = $port if $address !~ /7F$|^0{24}01000000$/;
  }
  return %ports;
}

# A service without ports of its own may be a job that has yet to end, so it is waited for too, but only for a while.
sub has_come_up {
  return 1 if $ends eq 'must';
  my %ports = listeners();
  my %opened = map { $ports{$_} => 1 } grep { !$older_listeners{$_} } keys %ports;
  $is_server = grep { $opened{$_} } @{ $given{port} };
  return 1 if $is_server || !@{ $given{port} } && (%opened || @{ $given{health} });
  return @{ $given{guessed} } && time - $started > $GUESS_SECONDS;
}

sub kill_all {
  for (;;) {
    1 while waitpid(-1, $WNOHANG) > 0;
    my @others = grep { $_ != 1 && $_ != $$ } map { m{^/proc/(\d+)\z} } children('/proc');
    last if !@others;
    kill 'KILL', @others;
    pause(0.01);
  }
  ($server, $health_check) = ();
}

sub launch {
  read_output();
  $_->{tail} = '' for $server_output, $health_output;
  ($phase, $cause, $started, $is_server, $checked) = ('starting', '', time, 0, 0);
  # In a pod, the sockets of the other services are listed too.
  %older_listeners = listeners();
  $server = spawn($server_output, @{ $given{command} });
}

# Images take any data for a sign that their init scripts have run, so a first start that failed must leave none.
sub start {
  return if $phase ne 'idle' && $phase ne 'failed';
  if (!-e $LISTING) { save_files() }
  elsif (!-e $INITIALIZED) { restore_files() }
  elsif (slurp($INITIALIZED) eq 'completed') { return $phase = 'completed' }
  launch();
}

sub succeed { write_whole($INITIALIZED, $_[0]); $phase = $_[0] }

# `ends` is "must" for a job that another service waits for, and "may" where no port or health check says that it is none.
sub on_exit {
  my ($status) = @_;
  kill_all();
  return succeed('completed') if $status == 0 && $ends && !$is_server;
  $cause = $status & 127 ? 'it was killed by signal ' . ($status & 127) : 'it ended with exit status ' . ($status >> 8);
  return $phase = 'failed' if $phase ne 'ready';
  print "sandbox: $cause, so it is started again\n";
  $restarts++;
  pause(1) if time - $started < $SETTLE_SECONDS;
  launch();
}

sub advance {
  while ((my $pid = waitpid -1, $WNOHANG) > 0) {
    return on_exit($?) if $pid == $server;
    next if $pid != $health_check;
    undef $health_check;
    succeed('ready') if $? == 0;
  }
  $phase = 'listening' if $phase eq 'starting' && has_come_up();
  return if $phase ne 'listening' || $ends eq 'must';
  return succeed('ready') if !@{ $given{health} };
  if ($health_check) { kill '-KILL', $health_check if time - $checked > $timeout }
  elsif (time > $checked) {
    ($health_output->{tail}, $checked) = ('', time);
    $health_check = spawn($health_output, @{ $given{health} });
  }
}

sub attempt {
  return if eval { $_[0]->(); 1 };
  ($phase, $cause) = ('failed', $@ =~ s/\s+/ /gr);
  kill_all();
}

sub answer {
  my ($listener) = @_;
  accept my $caller, $listener or return;
  is_readable(2, $caller) and sysread $caller, my $request, 64 or return;
  attempt(\&start) if $request eq "start\n";
  if ($request eq "reset\n") { kill_all(); unlink $INITIALIZED; $phase = 'idle' }
  read_output();
  my $health = $phase eq 'listening' && $health_output->{tail} ? "\nThe health check says: $health_output->{tail}" : '';
  my $data = -e $INITIALIZED ? 'kept' : 'new';
  print $caller "$phase\n$restarts\n$data\n$cause\n$server_output->{tail}$health";
}

# The engine stops a container with the signal that its image names.
my $stop;
$SIG{$_} = sub { $stop = $_[0] } for qw(TERM INT QUIT WINCH);
$SIG{CHLD} = sub { };
$SIG{PIPE} = 'IGNORE';

socket my $listener, $AF_INET, $SOCK_STREAM, 0 or die "cannot make a socket: $!\n";
setsockopt $listener, $SOL_SOCKET, $SO_REUSEADDR, 1;
bind $listener, pack 'S n x12', $AF_INET, $control and listen $listener, 16 or die "cannot listen on $control: $!\n";

until ($stop) {
  is_readable($phase =~ /starting|listening/ ? 0.05 : 1, $listener, $server_output->{reader}, $health_output->{reader});
  read_output();
  attempt(\&advance) if !$stop;
  answer($listener) if is_readable(0, $listener);
}

kill $stop, $server if $server;
for (my $deadline = time + $STOP_SECONDS; $server && time < $deadline && !waitpid $server, $WNOHANG;) {
  is_readable(0.05, $server_output->{reader});
  read_output();
}
